/* The text of the queries. Releases add and move columns, so each is selected by name.
 *
 * Few tables are joined, so that damage to one costs no more than its own columns. */
#include "formats/vtune_database/store.h"

/* What the views cpu_data and pmu_data are made of. Unlike a view, it can be entered anywhere. */
#define BANDS(kind, weight)                                                                 \
    "SELECT b.rowid, b.end_tsc, d." weight ", d.attr, t.dd_thread FROM " kind               \
    "_agg_band b CROSS JOIN " kind "_agg_data d ON d.rowid BETWEEN b.data_start_rowid AND " \
    "b.data_end_rowid LEFT JOIN dd_band t ON t.rowid = b.__bucket_idx WHERE b.rowid >= ?1"

#define VIEW(kind, weight)                                              \
    "SELECT 0, d.end_tsc, d." weight ", d.attr, t.dd_thread FROM " kind \
    " d LEFT JOIN dd_band t ON t.rowid = d.__bucket_idx"

const char *const dicer_queries[ASK_COUNT] = {
    [ASK_CHECK] = "PRAGMA quick_check(1)",
    [ASK_RAW_FILES] = "SELECT file FROM dd_collection LIMIT 4096",
    [ASK_PROCESSES] = "SELECT start_tsc, pid FROM dd_process",
    [ASK_SAMPLE] = "SELECT event_type, cpu, ip, callsite, seg_inst FROM dd_sample WHERE rowid = ?1",
    [ASK_SAMPLES] = "SELECT ip, callsite, seg_inst FROM dd_sample WHERE callsite > 0",
    [ASK_EVENTS_IN_USE] = "SELECT DISTINCT event_type FROM dd_sample WHERE callsite > 0",
    [ASK_EVENT] = "SELECT name, events_per_sample FROM dd_sample_event_type WHERE rowid = ?1",
    [ASK_EVENT_NAME] = "SELECT value FROM dd_sample_event_name WHERE rowid = ?1",
    [ASK_CPU] = "SELECT name FROM dd_hw_context WHERE rowid = ?1",
    [ASK_THREAD] = "SELECT thread_id, name, process FROM dd_thread WHERE rowid = ?1",
    [ASK_PROCESS] = "SELECT pid, name FROM dd_process WHERE rowid = ?1",
    [ASK_CALL] = "SELECT parent, parent_raw, code_loc FROM dd_callsite WHERE rowid = ?1",
    [ASK_CALLERS] = "SELECT parent_raw FROM dd_callsite WHERE parent_raw > 0",
    [ASK_LOCATION] =
        "SELECT rva, mod_seg, func_range, src_loc FROM dd_code_location WHERE rowid = ?1",
    [ASK_RANGE] = "SELECT func_inst FROM dd_function_range WHERE rowid = ?1",
    [ASK_FUNCTION] = "SELECT i.type, f.name, f.mangled_name, i.mod_seg FROM dd_function_instance i "
                     "LEFT JOIN dd_function f ON f.rowid = i.function WHERE i.rowid = ?1",
    [ASK_LINE] = "SELECT f.path, l.line FROM dd_source_location l "
                 "LEFT JOIN dd_source_file f ON f.rowid = l.src_file WHERE l.rowid = ?1",
    [ASK_SEGMENT] = "SELECT m.bin_path, g.file_offset, g.size FROM dd_module_segment g "
                    "LEFT JOIN dd_module_file m ON m.rowid = g.mod_file WHERE g.rowid = ?1",
    [ASK_INSTANCE] =
        "SELECT mod_seg, load_address, process FROM dd_segment_instance WHERE rowid = ?1",
    [ASK_INSTANCES] = "SELECT mod_seg, load_address, process FROM dd_segment_instance",
    [ASK_USER_BANDS] = BANDS("cpu_data", "duration"),
    [ASK_USER_VIEW] = VIEW("cpu_data", "duration"),
    [ASK_USER_NEAR] =
        "SELECT b.rowid, b.end_tsc, d.duration, d.attr, t.dd_thread FROM cpu_data_agg_band b "
        "INDEXED BY idx_cpu_data_agg_band_end_tsc_ASC CROSS JOIN cpu_data_agg_data d ON d.rowid "
        "BETWEEN b.data_start_rowid AND b.data_end_rowid LEFT JOIN dd_band t ON t.rowid = "
        "b.__bucket_idx WHERE b.end_tsc >= ?1",
    [ASK_HARDWARE_BANDS] = BANDS("pmu_data", "count"),
    [ASK_HARDWARE_VIEW] = VIEW("pmu_data", "count"),
    [ASK_TOTALS] =
        "SELECT pmu_data_attr_event_type, "
        "pmu_data_attr_callsite_bottom_user_cs_code_loc_func_range_func_inst, pmu_data_inst_count, "
        "pmu_data_count FROM _cache_grouper_data4_dd_thread_detailed_summary "
        "WHERE pmu_data_inst_count > 0",
};
