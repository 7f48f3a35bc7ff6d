/* Streams for tests. */
#include "tests/support/streams.h"

#include "libtrace/model/label.h"

struct listed_reader {
    tbt_reader base;
    ARRAY(tbt_batch *) batches;
    size_t given;
};

static tbt_status listed_next(tbt_reader *reader, tbt_batch **batch)
{
    struct listed_reader *listed = (struct listed_reader *)reader;
    if (listed->given < listed->batches.count)
        *batch = listed->batches.items[listed->given++];
    return TBT_OK;
}

static void listed_release(tbt_reader *reader)
{
    struct listed_reader *listed = (struct listed_reader *)reader;
    while (listed->given < listed->batches.count)
        tbt_batch_free(listed->batches.items[listed->given++]);
    ARRAY_RELEASE(&listed->batches);
}

tbt_reader *reader_of_batches(tbt_session *session, tbt_batch *const *batches, size_t count)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct listed_reader), .next = listed_next, .release = listed_release};
    tbt_reader *reader;
    struct listed_reader *listed = reader_new(session, &ops, &reader);
    REQUIRE(listed, "out of memory");
    reader->format = tbt_format_named("tb");
    reader->name = "the test's stream";
    for (size_t i = 0; i < count; i++)
        REQUIRE(ARRAY_PUSH(&listed->batches, batches[i]), "out of memory");
    return reader;
}

static struct fingerprint fingerprint_of(const tbt_batch *batch, const struct sample *sample)
{
    const struct catalog *catalog = batch->session->catalog;
    uint64_t event =
        hash_bytes(0, catalog_bytes(catalog, catalog_event(catalog, sample->event)->name));
    uint64_t identity =
        hash_pair(hash_pair(sample->time, sample->count),
                  hash_pair((uint64_t)sample->pid << 32 | sample->tid, sample->cpu));
    uint64_t names = hash_bytes(event, catalog_bytes(catalog, sample->thread_name));
    for (uint32_t node = sample->stack; node; node = batch_caller_of(batch, node)) {
        const struct frame *frame = batch_frame_of(batch, node);
        identity = hash_pair(identity, frame->address);
        names = hash_bytes(names, module_path(catalog, frame_module(batch, frame)));
        names =
            hash_bytes(names, catalog_bytes(catalog, catalog_symbol(catalog, frame->symbol)->name));
    }
    return (struct fingerprint){sample->time, sample->weight, sample->count,
                                identity,     names,          event};
}

static tbt_status take_batch(void *context, tbt_batch *batch)
{
    struct fingerprints *fingerprints = context;
    ARRAY_EACH(sample, &batch->samples)
        REQUIRE(ARRAY_PUSH(&fingerprints->of, fingerprint_of(batch, sample)), "out of memory");
    return TBT_OK;
}

tbt_status fingerprints_take(struct fingerprints *fingerprints, tbt_reader *reader)
{
    return reader_drain(reader, take_batch, fingerprints);
}

static int compare_identities(const void *left, const void *right)
{
    const struct fingerprint *one = left;
    const struct fingerprint *other = right;
    return COMPARE(one->identity, other->identity);
}

void fingerprints_sort(struct fingerprints *fingerprints)
{
    ARRAY_SORT(&fingerprints->of, compare_identities);
}

const struct fingerprint *fingerprints_find(const struct fingerprints *sorted, uint64_t identity)
{
    struct fingerprint wanted = {.identity = identity};
    if (sorted->of.count == 0)
        return NULL;
    return bsearch(&wanted, sorted->of.items, sorted->of.count, sizeof wanted, compare_identities);
}
