# One Makefile for the whole tree. Each part lists its own files in a fragment.

PUBLIC_CPPFLAGS = -include config.h -I$(srcdir)/libtrace/include
AM_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(srcdir) $(DEPENDENCIES_CFLAGS) $(LIBDW_CFLAGS) $(SQLITE_CFLAGS)
AM_CFLAGS = -std=c11 $(WARNING_CFLAGS) $(INSTRUMENT_FLAGS) -fno-semantic-interposition
AM_LDFLAGS = $(INSTRUMENT_FLAGS)

EXTRA_DIST = LICENSE README.md bootstrap .ci .clang-format .clang-tidy
CLEANFILES =
TESTS =
check_PROGRAMS =
unit_test_sources =

# The tests link this, since the installed library hides all but the public names.
noinst_LTLIBRARIES = libinternal.la
libinternal_la_SOURCES =
libinternal_la_CPPFLAGS = $(AM_CPPFLAGS) -DTBT_CHECK_STATUS
libinternal_la_LIBADD = $(DEPENDENCIES_LIBS) $(LIBDW_LIBS) $(SQLITE_LIBS)

lib_LTLIBRARIES = libtbtrace.la
libtbtrace_la_SOURCES =
libtbtrace_la_LIBADD = libinternal.la $(DEMANGLER_LIBS)
libtbtrace_la_LDFLAGS = $(AM_LDFLAGS) -version-info 1:0:1 -no-undefined \
	-Wl,--version-script=$(srcdir)/libtrace/tbtrace.map
EXTRA_libtbtrace_la_DEPENDENCIES = libtrace/tbtrace.map
EXTRA_DIST += libtrace/tbtrace.map
pkgconfig_DATA = libtrace/tbtrace.pc

tbtool_LDFLAGS = $(AM_LDFLAGS) $(RUN_PATH_LDFLAGS)

include libtrace/libtrace.am
include formats/formats.am
include tools/tools.am
include tests/tests.am
include tests/bench/bench.am
include tests/packaging.am
include doc/doc.am
include tests/hardening.am
include tests/salvage.am
