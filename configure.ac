AC_PREREQ([2.69])
AC_INIT([tbtool], [1.1.0])
AC_CONFIG_SRCDIR([tools/main.c])
AC_CONFIG_AUX_DIR([autotools])
AC_CONFIG_MACRO_DIRS([autotools])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax no-dist-gzip dist-xz -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_SYS_LARGEFILE
LT_INIT([disable-static])
PKG_INSTALLDIR

# Outside /usr, tbtool carries the way to its library: beside itself, so that the installed tree can
# be moved, or else in libdir. Libtool would leave /usr/local/lib to a later ldconfig.
AS_IF([test "$prefix" != /usr],
    [RUN_PATH_LDFLAGS="'-Wl,--enable-new-dtags,-rpath,\$\$ORIGIN/../lib:\$(libdir)'"])
AC_SUBST([RUN_PATH_LDFLAGS])

AC_ARG_WITH([bash-completion-dir],
    [AS_HELP_STRING([--with-bash-completion-dir=DIR], [@<:@DATADIR/bash-completion/completions@:>@])],
    [], [with_bash_completion_dir='${datadir}/bash-completion/completions'])
AC_SUBST([bashcompletiondir], [$with_bash_completion_dir])

PKG_CHECK_MODULES([DEPENDENCIES], [zlib libzstd >= 1.4 libxml-2.0 libelf])
AC_DEFINE([ZLIB_CONST], [1], [Makes zlib take its input as const.])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([sqrt], [m])

AC_ARG_WITH([libdw], [AS_HELP_STRING([--without-libdw], [leave out unwinding and --inline])])
AS_IF([test "$with_libdw" != no], [
    PKG_CHECK_MODULES([LIBDW], [libdw], [],
        [AC_MSG_ERROR([libdw is missing: install it, or configure --without-libdw])])
    AC_DEFINE([HAVE_LIBDW], [1], [Whether stack memory can be unwound.])
])

AM_CONDITIONAL([HAVE_LIBDW], [test "$with_libdw" != no])

AC_ARG_WITH([sqlite], [AS_HELP_STRING([--without-sqlite], [leave out the databases of VTune])])
AS_IF([test "$with_sqlite" != no], [
    PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.31], [],
        [AC_MSG_ERROR([libsqlite3 is missing: install it, or configure --without-sqlite])])
    AC_DEFINE([HAVE_SQLITE], [1], [Whether the databases of VTune can be read.])
])
AM_CONDITIONAL([HAVE_SQLITE], [test "$with_sqlite" != no])

AC_ARG_WITH([demangler], [AS_HELP_STRING([--without-demangler], [leave C++ and Rust names mangled])])
AS_IF([test "$with_demangler" != no], [
    AC_CHECK_LIB([iberty], [cplus_demangle], [DEMANGLER_LIBS=-liberty],
        [AC_MSG_ERROR([libiberty is missing: install it, or configure --without-demangler])])
    AC_DEFINE([HAVE_DEMANGLER], [1], [Whether names can be demangled.])
])
AC_SUBST([DEMANGLER_LIBS])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
AS_IF([test "$have_check" = no], [AC_MSG_WARN([Check is missing: no unit tests will be run])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings in the source errors])])
WARNING_CFLAGS="-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers=LIST], [build with these, such as address,undefined])])
AS_CASE([$enable_sanitizers], [yes], [enable_sanitizers=address,undefined])
AS_CASE([$enable_sanitizers], [""|no], [],
    [INSTRUMENT_FLAGS="-fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_ARG_ENABLE([coverage], [AS_HELP_STRING([--enable-coverage], [count the lines that run])])
AS_IF([test "$enable_coverage" = yes],
    [INSTRUMENT_FLAGS="$INSTRUMENT_FLAGS --coverage -fprofile-update=atomic"])
AC_SUBST([INSTRUMENT_FLAGS])

AC_CONFIG_FILES([Makefile libtrace/tbtrace.pc])
AC_OUTPUT
