/* Numbers the strings of a profile that is being written, and compresses it. */
#include "formats/pprof/writer.h"
#include "libtrace/base/line_name.h"

enum {
    GZIP_WINDOW_BITS = 15 + 16,
    GZIP_MEMORY_LEVEL = 8,
    COMPRESSION_STEP = 64 * KIB,
};

tbt_status pprof_start_encoding(struct pprof_writer *pprof)
{
    if (deflateInit2(&pprof->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return session_out_of_memory(pprof->base.session);
    wire_put_bytes(&pprof->profile, PROFILE_STRING, bytes_of(NULL, 0));
    return TBT_OK;
}

tbt_status pprof_compress(struct pprof_writer *pprof, bool is_end)
{
    struct output *output = pprof->base.output;
    z_stream *deflater = &pprof->deflater;
    pprof->profile.failed |= pprof->failed;
    if (pprof->profile.length < COMPRESSION_STEP && !is_end && !pprof->profile.failed)
        return TBT_OK;
    deflater->next_in = pprof->profile.data;
    deflater->avail_in = (uInt)pprof->profile.length;
    do {
        if (pprof->profile.failed || !buffer_reserve(&output->pending, COMPRESSION_STEP))
            return session_out_of_memory(output->session);
        deflater->next_out = output->pending.data + output->pending.length;
        deflater->avail_out = COMPRESSION_STEP;
        deflate(deflater, is_end ? Z_FINISH : Z_NO_FLUSH);
        output->pending.length += COMPRESSION_STEP - deflater->avail_out;
    } while (deflater->avail_out == 0);
    pprof->profile.length = 0;
    TRY(session_check(output->session));
    return output_drain(output);
}

/* The profile's strings should be UTF-8, and pprof prints them as they are, so they are escaped,
 * unless an original spelt them otherwise. */
uint64_t pprof_number_string(struct pprof_writer *pprof, uint32_t string)
{
    if (!string)
        return 0;
    struct map_entry *entry = map_entry(&pprof->strings, string, 0);
    if (entry && !entry->value) {
        entry->value = pprof->strings.entries.count;
        uint32_t spelling = (uint32_t)map_get(&pprof->spellings, string, 0);
        if (spelling)
            buffer_put(&pprof->text, catalog_bytes(pprof->catalog, spelling));
        else
            line_name_put(&pprof->text, catalog_bytes(pprof->catalog, string), "");
        wire_put_message(&pprof->profile, PROFILE_STRING, &pprof->text);
    }
    pprof->failed |= !entry;
    return entry ? entry->value : 0;
}

uint64_t pprof_number_bytes(struct pprof_writer *pprof, struct bytes text)
{
    return pprof_number_string(pprof, catalog_intern(pprof->catalog, text));
}
