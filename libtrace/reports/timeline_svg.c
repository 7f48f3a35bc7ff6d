/* tbt_timeline_draw: the report of `timeline` as an SVG chart, which needs no script. */
#include <inttypes.h>

#include <tbtrace/pipeline.h>

#include "libtrace/base/escape.h"
#include "libtrace/base/map.h"
#include "libtrace/io/output.h"
#include "libtrace/pipeline/format.h"
#include "libtrace/reports/steps.h"
#include "libtrace/reports/timeline_words.h"

/* In pixels. */
enum {
    CHART_WIDTH = 1200,
    PLOT_LEFT = 88,
    PLOT_WIDTH = 1072,
    PLOT_TOP = 150,
    PLOT_HEIGHT = 270,
    PLOT_BOTTOM = PLOT_TOP + PLOT_HEIGHT,
    DETAIL_HEIGHT = 96,
    LEGEND_ROW = 24,
    LEGEND_COLUMNS = 3,
};

enum {
    COLOURS = 7,
    TITLE_CHARACTERS = 84,
    NAME_CHARACTERS = 44,
    MOST_TICKS = 12,
};

static const char *const colours[COLOURS + 1] = {"#4c84c4", "#3fae9c", "#e9b44c", "#9575cd",
                                                 "#8cb85a", "#dd8bb5", "#9c7a62", "#aab4c2"};

struct drawing {
    struct buffer *out;
    const tbt_report *timeline;
    const tbt_report *steps;
    const tbt_report *peak;
    uint64_t start;
    uint64_t end;
    double ceiling;
    int axis;                   /* how far down the times stand */
    const char *names[COLOURS]; /* that have a colour */
    size_t name_count;
    bool has_others;
    bool has_losses;
};

static uint64_t integer_of(const tbt_report *report, const char *key)
{
    return tbt_report_integer(tbt_report_get(report, key));
}

static const char *text_of(const tbt_report *report, const char *key)
{
    const char *text = tbt_report_text(tbt_report_get(report, key));
    return text ? text : "";
}

static double size_of(const tbt_report *weight)
{
    double value = tbt_report_real(weight);
    return value < 0 ? -value : value;
}

static double height_of(const tbt_report *step)
{
    return size_of(tbt_report_get(step, "weight"));
}

/* Positions are whole pixels, which keeps edges sharp and the locale's decimal point out. */
static int x_of(const struct drawing *drawing, uint64_t time)
{
    time = MIN(MAX(time, drawing->start), drawing->end) - drawing->start;
    double length = (double)MAX(drawing->end - drawing->start, 1U);
    return PLOT_LEFT + (int)((double)time / length * PLOT_WIDTH + 0.5);
}

static size_t colour_of(const struct drawing *drawing, const char *name)
{
    for (size_t i = 0; i < drawing->name_count; i++) {
        if (strcmp(drawing->names[i], name) == 0)
            return i;
    }
    return drawing->name_count ? COLOURS : 0;
}

static uint64_t hash_of_top(const tbt_report *step)
{
    return hash_bytes(0, bytes_of_text(text_of(step, "top")));
}

/* Of the names that have no colour yet, the one whose steps cover the most; NULL if there is none.
 * The tallest step comes first, however short it is. */
static const char *next_to_colour(const struct drawing *drawing, const struct map *areas)
{
    const char *best = NULL;
    double most = 0;
    for (size_t i = 0; i < tbt_report_count(drawing->steps); i++) {
        const tbt_report *step = tbt_report_at(drawing->steps, i);
        const char *name = text_of(step, "top");
        bool is_first = drawing->name_count == 0;
        double claim = is_first ? height_of(step) : (double)map_get(areas, hash_of_top(step), 0);
        if (*name && claim > most && (is_first || colour_of(drawing, name) == COLOURS)) {
            best = name;
            most = claim;
        }
    }
    return best;
}

static void choose_colours(struct drawing *drawing)
{
    for (size_t i = 0; i < tbt_report_count(drawing->steps); i++)
        drawing->ceiling = MAX(drawing->ceiling, height_of(tbt_report_at(drawing->steps, i)));
    struct map areas = {0}; /* by name: the heights of its steps, in pixels */
    for (size_t i = 0; i < tbt_report_count(drawing->steps); i++) {
        const tbt_report *step = tbt_report_at(drawing->steps, i);
        struct map_entry *area = map_entry(&areas, hash_of_top(step), 0);
        drawing->out->failed |= !area;
        if (area && height_of(step) > 0)
            area->value += 1 + (uint64_t)(height_of(step) / drawing->ceiling * PLOT_HEIGHT);
    }
    const char *name;
    while ((name = next_to_colour(drawing, &areas)) && drawing->name_count < COLOURS)
        drawing->names[drawing->name_count++] = name;
    drawing->has_others = name != NULL;
    map_release(&areas);
}

static void open_text(struct drawing *drawing, const char *style, int x, int y)
{
    buffer_printf(drawing->out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", style, x, y);
}

static void close_text(struct drawing *drawing)
{
    buffer_put_text(drawing->out, "</text>\n");
}

static void draw_heading(struct drawing *drawing, const char *title, int height)
{
    struct buffer *out = drawing->out;
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                  "viewBox=\"0 0 %d %d\" role=\"img\">\n<title>",
                  CHART_WIDTH, height, CHART_WIDTH, height);
    escape_xml(out, bytes_of_text(title));
    buffer_put_text(
        out, "</title>\n<style>\n"
             "text{font:13px system-ui,'Segoe UI',Helvetica,Arial,sans-serif;fill:#5b6675}\n"
             ".title{font-size:22px;font-weight:600;fill:#1c2430}.end{text-anchor:end}\n"
             ".middle{text-anchor:middle}.name{fill:#1c2430}.small{font-size:11px}\n"
             ".peak{font-weight:600;fill:#c2500a}.grid{stroke:#e6eaf0}.base{stroke:#8a94a3}\n"
             ".code{font-family:ui-monospace,Menlo,Consolas,monospace;fill:#1c2430}\n"
             "line{shape-rendering:crispEdges}.step:hover{opacity:.7}\n</style>\n"
             "<pattern id=\"lost\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\" "
             "patternTransform=\"rotate(45)\"><rect width=\"2\" height=\"6\" fill=\"#d1293d\" "
             "opacity=\".4\"/></pattern>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    open_text(drawing, "title", PLOT_LEFT, 46);
    timeline_put_name(out, title, TITLE_CHARACTERS);
    close_text(drawing);
    open_text(drawing, "", PLOT_LEFT, 70);
    timeline_put_summary(out, drawing->timeline);
    close_text(drawing);
}

static void draw_line(struct drawing *drawing, const char *style, int y)
{
    buffer_printf(drawing->out, "<line class=\"%s\" x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>\n",
                  style, PLOT_LEFT, PLOT_LEFT + PLOT_WIDTH, y, y);
}

static void draw_level(struct drawing *drawing, double weight, int y)
{
    draw_line(drawing, weight > 0 ? "grid" : "base", y);
    open_text(drawing, "end", PLOT_LEFT - 10, y + 4);
    timeline_put_weight(drawing->out, drawing->timeline, weight);
    close_text(drawing);
}

static void draw_axes(struct drawing *drawing)
{
    double unit = 1;
    for (unsigned i = 0; unit * 6 < drawing->ceiling; i++)
        unit *= i % 3 == 1 ? 2.5 : 2;
    int levels = (int)(drawing->ceiling / unit * 0.999999) + 1;
    drawing->ceiling = unit * levels;
    for (int i = 0; i <= levels; i++)
        draw_level(drawing, unit * i, PLOT_BOTTOM - PLOT_HEIGHT * i / levels);

    uint64_t tick = steps_round_length(drawing->end - drawing->start, MOST_TICKS);
    for (uint64_t i = drawing->start / tick; i <= drawing->end / tick; i++) {
        if (i * tick < drawing->start)
            continue;
        int x = x_of(drawing, i * tick);
        buffer_printf(drawing->out,
                      "<line class=\"base\" x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>\n", x, x,
                      drawing->axis, drawing->axis + 5);
        open_text(drawing, "middle", x, drawing->axis + 21);
        timeline_put_time(drawing->out, i * tick, drawing->end);
        close_text(drawing);
    }
}

static void draw_box(struct drawing *drawing, int x, int y, int width, int height, const char *fill)
{
    buffer_printf(drawing->out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>",
                  x, y, width, height, fill);
}

static void draw_bar(struct drawing *drawing, const tbt_report *step, int left, int width,
                     bool has_loss)
{
    int height = (int)(height_of(step) / drawing->ceiling * PLOT_HEIGHT + 0.5);
    height = height_of(step) > 0 ? MAX(height, 1) : 0;
    int gap = width >= 12 ? 2 : width >= 4;
    buffer_put_text(drawing->out, "<g class=\"step\"><title>");
    timeline_put_step(drawing->out, drawing->timeline, step);
    buffer_put_text(drawing->out, "</title>");
    if (has_loss) {
        draw_box(drawing, left, PLOT_TOP, width, PLOT_HEIGHT, "url(#lost)");
        draw_box(drawing, left, PLOT_BOTTOM + 2, MAX(width, 3), 4, "#d1293d");
    }
    draw_box(drawing, left, PLOT_BOTTOM - height, width - gap, height,
             colours[colour_of(drawing, text_of(step, "top"))]);
    buffer_put_text(drawing->out, "</g>\n");
    drawing->has_losses |= has_loss;
}

/* Of steps that share a pixel, the tallest is drawn. */
static void draw_bars(struct drawing *drawing)
{
    const tbt_report *tallest = NULL;
    bool has_loss = false;
    int left = PLOT_LEFT;
    for (size_t i = 0; i < tbt_report_count(drawing->steps); i++) {
        const tbt_report *step = tbt_report_at(drawing->steps, i);
        const tbt_report *next = tbt_report_at(drawing->steps, i + 1);
        tallest = !tallest || height_of(step) > height_of(tallest) ? step : tallest;
        has_loss |= integer_of(step, "losses") > 0;
        int right = x_of(drawing, next ? integer_of(next, "start_ns") : drawing->end);
        if (right == left && next)
            continue;
        draw_bar(drawing, tallest, left, MAX(right - left, 1), has_loss);
        tallest = NULL;
        has_loss = false;
        left = right;
    }
}

static void draw_detail(struct drawing *drawing, const tbt_report *detail)
{
    const tbt_report *weights = tbt_report_get(detail, "weights");
    uint64_t step = integer_of(detail, "step_ns");
    const int height = DETAIL_HEIGHT - 36;
    double most = 1;
    for (size_t i = 0; i < tbt_report_count(weights); i++)
        most = MAX(most, size_of(tbt_report_at(weights, i)));
    draw_level(drawing, most, drawing->axis - height);
    buffer_printf(drawing->out, "<path fill=\"#64748b\" d=\"M%d %d", PLOT_LEFT, drawing->axis);
    for (size_t i = 0; i < tbt_report_count(weights); i++)
        buffer_printf(drawing->out, "V%dH%d",
                      drawing->axis -
                          (int)(size_of(tbt_report_at(weights, i)) / most * height + 0.5),
                      x_of(drawing, drawing->start + (i + 1) * step));
    buffer_printf(drawing->out, "V%dz\"/>\n", drawing->axis);
    draw_level(drawing, 0, drawing->axis);
    open_text(drawing, "small", PLOT_LEFT, drawing->axis - height - 6);
    buffer_put_text(drawing->out, "The same in steps of ");
    timeline_put_length(drawing->out, step);
    close_text(drawing);
}

/* The words stand on the side of the pin that has more room. */
static void draw_peak(struct drawing *drawing)
{
    struct buffer *out = drawing->out;
    int left = x_of(drawing, integer_of(drawing->peak, "start_ns"));
    int right = x_of(drawing, integer_of(drawing->peak, "end_ns"));
    int middle = (left + right) / 2;
    int width = MAX(right - left, 8);
    draw_box(drawing, middle - width / 2, PLOT_TOP, width, drawing->axis - PLOT_TOP, "#ffe2c7");
    buffer_printf(out,
                  "\n<path d=\"M%d 104V%d\" stroke=\"#e8690f\"/>"
                  "<circle cx=\"%d\" cy=\"104\" r=\"4\" fill=\"#e8690f\"/>\n",
                  middle, PLOT_TOP, middle);
    bool is_late = middle > PLOT_LEFT + PLOT_WIDTH / 2;
    int x = is_late ? middle - 12 : middle + 12;
    open_text(drawing, is_late ? "peak end" : "peak", x, 108);
    buffer_put_text(out, "Peak: ");
    buffer_put_fixed(out, (uint64_t)(size_of(tbt_report_get(drawing->peak, "ratio")) * 10 + 0.5),
                     10);
    buffer_put_text(out, " times the mean");
    buffer_put_text(out, *text_of(drawing->peak, "top") ? ", led by " : "");
    timeline_put_name(out, text_of(drawing->peak, "top"), NAME_CHARACTERS - 8);
    close_text(drawing);
    open_text(drawing, is_late ? "code end" : "code", x, 127);
    escape_xml(out, bytes_of_text(text_of(drawing->peak, "options")));
    close_text(drawing);
}

static void draw_key(struct drawing *drawing, size_t place, const char *fill, const char *name)
{
    int x = PLOT_LEFT + (int)(place % LEGEND_COLUMNS) * (PLOT_WIDTH / LEGEND_COLUMNS);
    int y = drawing->axis + 80 + (int)(place / LEGEND_COLUMNS) * LEGEND_ROW;
    draw_box(drawing, x, y - 11, 13, 13, fill);
    open_text(drawing, "name", x + 21, y);
    timeline_put_name(drawing->out, name, NAME_CHARACTERS);
    close_text(drawing);
}

static void draw_legend(struct drawing *drawing)
{
    size_t place = 0;
    open_text(drawing, "small", PLOT_LEFT, drawing->axis + 56);
    buffer_put_text(drawing->out, "Time counts from the first sample.");
    if (drawing->name_count)
        buffer_put_text(drawing->out, " Each step has the colour of what is heaviest in it.");
    timeline_put_untimed(drawing->out, drawing->timeline);
    close_text(drawing);
    for (; place < drawing->name_count; place++)
        draw_key(drawing, place, colours[place], drawing->names[place]);
    if (drawing->has_others)
        draw_key(drawing, place++, colours[COLOURS], "others");
    if (drawing->has_losses)
        draw_key(drawing, place, "url(#lost)", "samples were lost here");
}

static void draw_chart(struct buffer *out, const tbt_report *timeline, const char *title)
{
    const tbt_report *detail = tbt_report_get(timeline, "detail");
    struct drawing drawing = {.out = out,
                              .timeline = timeline,
                              .steps = tbt_report_get(timeline, "steps"),
                              .peak = tbt_report_get(timeline, "peak"),
                              .axis = PLOT_BOTTOM + (detail ? DETAIL_HEIGHT : 0)};
    drawing.start = integer_of(tbt_report_at(drawing.steps, 0), "start_ns");
    drawing.end = MAX(integer_of(timeline, "end_ns"), drawing.start);
    choose_colours(&drawing);
    size_t rows = (drawing.name_count + drawing.has_others) / LEGEND_COLUMNS + 1;
    draw_heading(&drawing, title, drawing.axis + 84 + (int)rows * LEGEND_ROW);
    if (tbt_report_count(drawing.peak))
        draw_peak(&drawing);
    draw_axes(&drawing);
    draw_bars(&drawing);
    if (detail)
        draw_detail(&drawing, detail);
    draw_legend(&drawing);
    buffer_put_text(out, "</svg>\n");
}

tbt_status tbt_timeline_draw(tbt_session *session, const tbt_report *timeline, const char *path)
{
    const char *file = text_of(session->summary, "file");
    const char *title = session->settings.title ? session->settings.title : file;
    struct output *output;
    TRY(output_open(session, path, false, &output));
    const tbt_format *named = tbt_format_of_path(path);
    tbt_status status = named ? output_compress(output, named->compression, false) : TBT_OK;
    if (status == TBT_OK) {
        draw_chart(&output->pending, timeline, *title ? title : "Timeline");
        status = output_commit(output);
    }
    output_free(output);
    return status;
}
