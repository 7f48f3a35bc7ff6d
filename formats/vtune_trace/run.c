/* Describes the run and its one event, whose unit has to be inferred. */
#include <inttypes.h>

#include "formats/registry.h"
#include "formats/vtune_trace/state.h"
#include "libtrace/session/scope.h"

static void offer(struct catalog *catalog, uint32_t run, const char *key, struct bytes text)
{
    if (run_bytes(catalog, run, key).length == 0)
        run_set(catalog, run, key, text);
}

void vtune_trace_announce(struct vtune_trace_reader *reader, tbt_batch *batch)
{
    struct catalog *catalog = reader->base.session->catalog;
    const struct vtune_machine *machine = &reader->machine;
    offer(catalog, reader->run, PROPERTY_RECORDER, bytes_of_text("VTune"));
    offer(catalog, reader->run, PROPERTY_HOST, catalog_bytes(catalog, machine->host));
    offer(catalog, reader->run, PROPERTY_CPU, catalog_bytes(catalog, machine->cpu));
    uint64_t time = vtune_nanoseconds(machine->wall_ticks, machine->tick_hz);
    if (machine->wall_time && time != ABSENT)
        run_set_number(catalog, reader->run, PROPERTY_WALL_OFFSET, machine->wall_time - time);
    batch_announce_run(batch, reader->run);
}

static tbt_status take_rate(void *context, tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN)
            *(uint64_t *)context =
                run_number(batch->session->catalog, record->run, PROPERTY_CPU_HZ);
    }
    return TBT_OK;
}

/* Damage to the result's settings is for the reader of the result to report. */
static tbt_status find_reference_rate(tbt_session *session, const char *directory, uint64_t *hertz)
{
    const char *name = "config/context_values.cfg";
    if (!directory_has(directory, "data.0"))
        directory = directory_join(session, directory, "..");
    tbt_session *scope;
    TRY(scope_open(session, SCOPE_ATTEMPT, &scope));
    scope->settings.salvage = false;
    struct input *input = NULL;
    tbt_reader *settings = NULL;
    tbt_status status = directory_has(directory, name) ? TBT_OK : TBT_UNUSABLE;
    if (status == TBT_OK)
        status = input_open_regular(scope, directory_join(session, directory, name), &input);
    if (status == TBT_OK)
        status = registry_open_as(input, "xml", &settings);
    if (status == TBT_OK)
        status = reader_drain(settings, take_rate, hertz);
    tbt_reader_free(settings);
    input_free(input);
    return status == TBT_UNUSABLE ? session_check(session) : status;
}

static bool is_cpu_rate(uint64_t hertz)
{
    return hertz >= UINT64_C(100000000) && hertz <= UINT64_C(18000000000);
}

static tbt_status choose_cycle_rate(struct vtune_trace_reader *reader, struct buffer *guess)
{
    uint64_t reference = 0;
    if (reader->directory)
        TRY(find_reference_rate(reader->base.session, reader->directory, &reference));
    if (is_cpu_rate(reference)) {
        reader->cycle_hz = reference;
        buffer_printf(guess, "cycles, at the result's reference rate of %" PRIu64 " Hz", reference);
    } else if (is_cpu_rate(reader->machine.cpu_hz)) {
        reader->cycle_hz = reader->machine.cpu_hz;
        buffer_printf(guess,
                      "cycles, at the CPU's nominal %" PRIu64
                      " Hz for want of config/context_values.cfg",
                      reader->cycle_hz);
    } else {
        buffer_put_text(guess, "cycles, which stay cycles for want of a clock rate");
    }
    return TBT_OK;
}

/* Windows releases changed to cycles and to zstd at about the same time. Where the system is not
 * known, round numbers betray the steps in which CPU time otherwise grows. */
static tbt_status choose_unit(struct vtune_trace_reader *reader, uint64_t cpu_time,
                              struct buffer *guess)
{
    enum vtune_system system = reader->machine.system;
    bool is_windows = system == SYSTEM_WINDOWS || (system == SYSTEM_UNKNOWN && cpu_time % 1000);
    reader->unit = is_windows && reader->walk.is_zstd ? CPU_TIME_CYCLES : CPU_TIME_100_NS;
    if (reader->unit == CPU_TIME_CYCLES)
        return choose_cycle_rate(reader, guess);
    if (system != SYSTEM_LINUX && cpu_time)
        buffer_put_text(guess, "steps of 100 ns");
    return TBT_OK;
}

tbt_status vtune_trace_add_event(struct vtune_trace_reader *reader, uint64_t cpu_time,
                                 tbt_batch *batch)
{
    tbt_session *session = reader->base.session;
    struct catalog *catalog = session->catalog;
    struct buffer guess = {0};
    tbt_status status = choose_unit(reader, cpu_time, &guess);
    if (status == TBT_OK && guess.length) {
        run_set(catalog, reader->run, VTUNE_TRACE_NAME ".guessed_unit", buffer_bytes(&guess));
        session_warn(session, "%s: the unit of its CPU time is a guess: %s", reader->base.name,
                     buffer_text(&guess));
    }
    catalog->failed |= guess.failed;
    buffer_release(&guess);
    TRY(status);

    struct event event = {.run = reader->run};
    if (reader->unit == CPU_TIME_CYCLES && !reader->cycle_hz) {
        event.name = catalog_intern_text(catalog, "cpu-cycles");
    } else {
        event.name = catalog_intern_text(catalog, "cpu-time");
        event.unit = catalog_intern_text(catalog, "nanoseconds");
        event.period = reader->machine.interval;
    }
    reader->event = catalog_add_event(catalog, event);
    vtune_trace_announce(reader, batch);
    return session_check(session);
}
