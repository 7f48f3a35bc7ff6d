/* The table of formats that tbtool knows but does not read. */
#include "libtrace/pipeline/foreign.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "libtrace/base/limits.h"
#include "libtrace/base/words.h"

#define AT(offset, bytes)                      \
    {                                          \
        bytes, sizeof(bytes) - 1, offset, NULL \
    }
#define STARTS(bytes) AT(0, bytes)
#define STARTS_AND_HAS(bytes, text)       \
    {                                     \
        bytes, sizeof(bytes) - 1, 0, text \
    }
#define UNPACK_WITH(command) "unpack it with '" command "', and give the profile inside"

enum {
    SEARCHED_SIZE = 64 * KIB,
    MOST_SIGNS = 4,
};

struct sign {
    const char *magic; /* which may hold zeros */
    size_t length;
    size_t offset;
    const char *text; /* optional: it must also come somewhere near the start */
};

struct known_format {
    struct foreign_format format;
    struct sign signs[MOST_SIGNS]; /* any one is enough */
    const char *extensions[2];
    bool (*looks_like)(struct bytes head); /* optional, and too weak to turn a reader away */
};

/* The first event of a log names its logger and its file, in UTF-16. */
static bool looks_like_etl(struct bytes head)
{
    static const char ending[] = ".\0e\0t\0l\0\0";
    return head.length && memmem(head.data, MIN(head.length, KIB), ending, sizeof ending);
}

static const struct known_format known[] = {
    {{"a Callgrind or Xdebug profile", "open it in KCachegrind, or with callgrind_annotate"},
     .signs = {STARTS("# callgrind format"), STARTS_AND_HAS("version: ", "\nevents:"),
               STARTS_AND_HAS("events: ", "\nfn="), STARTS_AND_HAS("creator: ", "\nevents:")}},
    {{"a Massif heap profile", "read it with ms_print"},
     .signs = {STARTS_AND_HAS("desc: ", "\ntime_unit:")}},
    {{"a Cachegrind profile", "open it in KCachegrind, or with cg_annotate"},
     .signs = {STARTS_AND_HAS("desc: ", "\nevents:"), STARTS_AND_HAS("cmd: ", "\nevents:")}},
    {{"an Xdebug trace", "fold it with FlameGraph's stackcollapse-xdebug.php"},
     .signs = {STARTS("TRACE START ["), STARTS_AND_HAS("Version: ", "\nTRACE START [")}},
    {{"a Windows ETW log", "export its stacks from Windows Performance Analyzer, or PerfView"},
     .extensions = {".etl"},
     .looks_like = looks_like_etl},
    {{"a .NET nettrace file", "open it in PerfView, or convert it with 'dotnet-trace convert'"},
     .signs = {STARTS("Nettrace")}},
    {{"a Python pstats file, of cProfile", "fold it with 'flameprof --format=log'"},
     .signs = {STARTS("\xfb\xa9\x03"), STARTS("\xfb)\x03"), STARTS("{\xa9\x03"),
               STARTS("{(\x03\0\0\0")},
     .extensions = {".pstats"}},
    {{"a CTF trace, as LTTng writes it", "read it with babeltrace2"},
     .signs = {STARTS("\xc1\x1f\xfc\xc1"), STARTS("\xc1\xfc\x1f\xc1"), STARTS("\x57\x1d\xd1\x75"),
               STARTS("/* CTF 1.")}},
    {{"an ftrace trace.dat", "read it with 'trace-cmd report', or record with 'perf record -e'"},
     .signs = {STARTS("\x17\x08\x44tracing")}},
    {{"the text of ftrace", "open it in Perfetto, or record with 'perf record -e'"},
     .signs = {STARTS("# tracer: "), STARTS_AND_HAS("TRACE:", "# tracer: ")}},
    {{"a gmon.out of gprof", "read it with 'gprof PROGRAM gmon.out'"},
     .signs = {STARTS("gmon\x01\0\0\0"), STARTS("gmon\0\0\0\x01")}},
    {{"a heaptrack recording", "fold it with 'heaptrack_print --print-flamegraph OUT.folded'"},
     .signs = {STARTS_AND_HAS("v 1", "\nX "), STARTS_AND_HAS("v 1", "\nI ")}},
    {{"a jemalloc heap profile", "fold it with 'jeprof --collapsed'"},
     .signs = {STARTS("heap_v2/")}},
    {{"an Nsight Systems report", "export it with 'nsys export' or 'nsys stats'"},
     .signs = {STARTS("NVIDIA Tegra Profiler Report")},
     .extensions = {".nsys-rep", ".qdrep"}},
    {{"an Nsight Compute report", "read it with 'ncu --import'"}, .signs = {STARTS("NVR\0")}},
    {{"a Tracy capture", "open it in Tracy, or export it with tracy-csvexport"},
     .signs = {STARTS("tlZ\x04"), STARTS("tZst"), STARTS("tr\xfdP")}},
    {{"a Java hprof file", "open it in VisualVM or Eclipse Memory Analyzer"},
     .signs = {STARTS("JAVA PROFILE 1.")}},
    {{"a Go execution trace", "take a profile from it with 'go tool trace -pprof=sched'"},
     .signs = {STARTS_AND_HAS("go 1.", " trace")}},
    {{"a dump of goroutines", "fetch the profile with debug=0 or debug=1"},
     .signs = {STARTS_AND_HAS("goroutine ", "]:\n")}},
    {{"a Java or thread profile in pprof's old text", "convert it with 'pprof -proto'"},
     .signs = {STARTS("--- heapz "), STARTS("--- threadz "),
               STARTS_AND_HAS("--- contentionz ", "format = java")}},
    {{"a Firefox profile in the binary container JSLB", "have its recorder write JSON"},
     .signs = {STARTS("\xdc\xdfJSLB")}},
    {{"a zip archive", UNPACK_WITH("unzip")}, .signs = {STARTS("PK\x03\x04")}},
    {{"a tar archive", UNPACK_WITH("tar xf")}, .signs = {AT(257, "ustar\0"), AT(257, "ustar  \0")}},
    {{"an xz file", UNPACK_WITH("xz -d")},
     .signs = {STARTS("\xfd"
                      "7zXZ\0")}},
    {{"a bzip2 file", UNPACK_WITH("bzip2 -d")}, .signs = {{"1AY&SY", 6, 4, "BZh"}}},
    {{"an lz4 file", UNPACK_WITH("lz4 -d")}, .signs = {STARTS("\x04\x22\x4d\x18")}},
    {{"a 7z archive", UNPACK_WITH("7z x")}, .signs = {STARTS("7z\xbc\xaf\x27\x1c")}},
    {{"a file that is compressed twice", "unpack it once, with 'gzip -d' or 'zstd -d'"},
     .signs = {STARTS("\x1f\x8b\x08"), STARTS("\x28\xb5\x2f\xfd")}},
    {{"an ELF program, library or core dump", "to profile a program, run 'perf record -g PROGRAM'"},
     .signs = {STARTS("\x7f"
                      "ELF")}},
};

static bool has_sign(struct bytes head, const struct sign *sign)
{
    struct bytes place = bytes_head(bytes_after(head, sign->offset), sign->length);
    return sign->magic && bytes_equal(place, bytes_of(sign->magic, sign->length)) &&
           (!sign->text || words_contain(bytes_head(head, SEARCHED_SIZE), sign->text));
}

const struct foreign_format *foreign_by_signature(struct bytes head)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        for (size_t j = 0; j < MOST_SIGNS; j++) {
            if (has_sign(head, &known[i].signs[j]))
                return &known[i].format;
        }
    }
    return NULL;
}

const struct foreign_format *foreign_by_guess(struct bytes head, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        bool is_named = false;
        for (size_t j = 0; j < COUNT_OF(known[i].extensions) && known[i].extensions[j]; j++)
            is_named |= bytes_end_with(bytes_of_text(name), known[i].extensions[j]);
        if (is_named || (known[i].looks_like && known[i].looks_like(head)))
            return &known[i].format;
    }
    return NULL;
}

const struct foreign_format *foreign_of_directory(const char *path)
{
    static const struct foreign_format instruments = {
        "an Instruments trace",
        "export it with 'xctrace export', and fold that with inferno-collapse-xctrace"};
    static const struct foreign_format ctf = {"a CTF trace", "read it with babeltrace2"};
    static const struct {
        const char *file;
        const struct foreign_format *format;
    } signs[] = {{"form.template", &instruments},
                 {"corespace", &instruments},
                 {"metadata", &ctf},
                 {"kernel/metadata", &ctf},
                 {"ust/uid", &ctf}};

    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        char file[PATH_MAX];
        if (snprintf(file, sizeof file, "%s/%s", path, signs[i].file) < PATH_MAX &&
            access(file, F_OK) == 0)
            return signs[i].format;
    }
    struct bytes name = bytes_of_text(path);
    return bytes_end_with(name, ".trace") || bytes_end_with(name, ".trace/") ? &instruments : NULL;
}

tbt_status foreign_refuse(tbt_session *session, const char *name,
                          const struct foreign_format *format)
{
    return session_fail(session, TBT_UNUSABLE, "%s: is %s, which tbtool does not read; %s", name,
                        format->what, format->way_out);
}
