/* The speedscope writer: a weighted profile for each thread and event, in speedscope's own JSON. */
#include "formats/speedscope/speedscope.h"
#include "libtrace/base/escape.h"
#include "libtrace/model/label.h"
#include "libtrace/reports/track_writer.h"

/* speedscope copies the list of frames for each profile, at some 7 million frames a second. */
enum {
    MOST_COPIED_FRAMES = 20000000
};

struct speedscope_writer {
    struct track_writer base;
    ARRAY(uint32_t) sites; /* of one stack */
};

static tbt_status speedscope_start(tbt_writer *base)
{
    TRY(track_writer_start(base));
    ((struct track_writer *)base)->tree.sites.keeps_start_lines = true;
    return TBT_OK;
}

static tbt_status put_frames(struct track_writer *writer)
{
    const struct catalog *catalog = writer->tree.sites.catalog;
    struct buffer *out = &writer->base.output->pending;
    for (size_t i = 1; i < writer->tree.sites.of.count; i++) {
        const struct call_site *site = &writer->tree.sites.of.items[i];
        struct bytes file =
            site->file ? catalog_bytes(catalog, site->file) : module_path(catalog, site->module);
        buffer_put_text(out, i > 1 ? ",\n{\"name\":" : "\n{\"name\":");
        escape_json(out, catalog_bytes(catalog, site->label));
        if (file.length) {
            buffer_put_text(out, ",\"file\":");
            escape_json(out, file);
        }
        uint32_t line = catalog_symbol(catalog, site->symbol)->start_line;
        if (line) {
            buffer_put_text(out, ",\"line\":");
            buffer_put_decimal(out, line);
        }
        buffer_put_u8(out, '}');
        TRY(output_drain(writer->base.output));
    }
    return TBT_OK;
}

static void put_stack(struct track_writer *writer, const struct track_point *point)
{
    struct speedscope_writer *speedscope = (struct speedscope_writer *)writer;
    struct buffer *out = &writer->base.output->pending;
    const struct call_node *nodes = writer->tree.nodes.items;
    for (uint32_t node = point->node; node; node = nodes[node].caller)
        out->failed |= !ARRAY_PUSH(&speedscope->sites, nodes[node].site);
    for (uint8_t before = '['; speedscope->sites.count; before = ',') {
        buffer_put_u8(out, before);
        buffer_put_decimal(out, speedscope->sites.items[--speedscope->sites.count] - 1);
    }
    buffer_put_u8(out, ']');
}

static void put_weight(struct track_writer *writer, const struct track_point *point)
{
    track_put_value(writer, point->event, point->amount);
}

static tbt_status put_profile(struct track_writer *writer, const struct sample_track *track)
{
    struct buffer *out = &writer->base.output->pending;
    const char *unit = track_unit(writer, track);
    buffer_put_text(out, "\n{\"type\":\"sampled\",\"name\":");
    track_put_title(writer, track, true);
    buffer_printf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":", *unit ? unit : "none");
    track_put_value(writer, track->event, track->total);
    buffer_put_text(out, ",\"samples\":");
    TRY(track_writer_list(writer, track, put_stack));
    buffer_put_text(out, ",\"weights\":");
    TRY(track_writer_list(writer, track, put_weight));
    buffer_put_u8(out, '}');
    return TBT_OK;
}

static tbt_status limit_profiles(struct track_writer *writer)
{
    tbt_session *session = writer->base.session;
    size_t room = MOST_COPIED_FRAMES / MAX(writer->tree.sites.of.count, 1U);
    size_t kept = room > writer->events.of.count ? room - writer->events.of.count : 1;
    if (writer->tracks.count <= kept + writer->events.of.count)
        return TBT_OK;
    if (!session->settings.compat) {
        session_note(session,
                     "speedscope is slow to open %zu profiles with this many functions; --compat "
                     "joins the lightest",
                     writer->tracks.count);
        return TBT_OK;
    }
    session_note(session,
                 "of %zu profiles, all but the heaviest %zu are joined as \"other threads\", so "
                 "that speedscope opens the file quickly",
                 writer->tracks.count, kept);
    return track_writer_join_lightest(writer, kept) ? session_check(session)
                                                    : session_out_of_memory(session);
}

static tbt_status speedscope_finish(tbt_writer *base)
{
    struct track_writer *writer = (struct track_writer *)base;
    struct buffer *out = &base->output->pending;
    struct bytes command = run_bytes(writer->tree.sites.catalog, writer->run, PROPERTY_COMMAND);
    track_writer_choose_unit(writer);
    TRY(limit_profiles(writer));
    buffer_put_text(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                         "\"exporter\":\"tbtool\",\"name\":");
    escape_json(out, command.length ? command : bytes_of_text("profile"));
    buffer_printf(out, ",\"activeProfileIndex\":%zu,\"shared\":{\"frames\":[",
                  track_writer_main_track(writer));
    TRY(put_frames(writer));
    buffer_put_text(out, "]},\"profiles\":[");
    ARRAY_EACH(track, &writer->tracks) {
        buffer_put_text(out, track == writer->tracks.items ? "" : ",");
        TRY(put_profile(writer, track));
    }
    buffer_put_text(out, "]}\n");
    return TBT_OK;
}

static void speedscope_release(tbt_writer *base)
{
    ARRAY_RELEASE(&((struct speedscope_writer *)base)->sites);
    track_writer_release(base);
}

const struct writer_ops speedscope_writer_ops = {
    .size = sizeof(struct speedscope_writer),
    .start = speedscope_start,
    .write = track_writer_write,
    .finish = speedscope_finish,
    .release = speedscope_release,
};
