/* The model's numbers that a .tb stores, as doc/tb-format.md gives them. Changing one would misread
 * every file that has been written, so it stops the build instead. */
#include "formats/tb/content/data.h"

#define PIN(name, value) _Static_assert((name) == (value), #name " is stored in .tb files")
#define PIN_SHAPE(name, value) \
    PIN(name, value);          \
    PIN(TBT_##name, value)

/* Byte orders. */
PIN(ORDER_LITTLE, 0);
PIN(ORDER_BIG, 1);

/* Mappings. */
PIN(MAPPING_KERNEL, 1);
PIN(MAPPING_DATA, 2);

/* Forms of a frame. */
PIN(FRAME_ADDRESS, 0);
PIN(FRAME_OFFSET, 1);
PIN(FRAME_NAME, 2);

/* Modes. */
PIN(MODE_UNKNOWN, 0);
PIN(MODE_KERNEL, 1);
PIN(MODE_USER, 2);
PIN(MODE_HYPERVISOR, 3);
PIN(MODE_GUEST_KERNEL, 4);
PIN(MODE_GUEST_USER, 5);

/* Events. */
PIN(EVENT_TRACE, 1);
PIN(EVENT_SNAPSHOTS, 2);
PIN(EVENT_UNWOUND, 4);
PIN(EVENT_OTHER_ADDRESSES, 8);
PIN(EVENT_NAME_GUESSED, 16);
PIN(EVENT_AUXILIARY, 32);
PIN(EVENT_LATE_TOTALS, 64);
PIN(EVENT_TIMELINE, 128);
PIN(EVENT_SIGNED, 256);

/* Losses. */
PIN(LOSS_CORRUPT, 0);
PIN(LOSS_ZEROED, 1);
PIN(LOSS_MISSING, 2);
PIN(LOSS_TRUNCATED, 3);
PIN(LOSS_UNFINISHED, 4);
PIN(LOSS_HEADER, 5);
PIN(LOSS_STRAY, 6);
PIN(LOSS_DUPLICATE, 7);
PIN(LOSS_REORDERED, 8);
PIN(LOSS_FOREIGN, 9);
PIN(LOSS_IMPLAUSIBLE, 10);
PIN(LOSS_OVERRUN, 11);

/* Records. */
PIN(RECORD_RUN, 0);
PIN(RECORD_NATIVE, 1);
PIN(RECORD_WATERMARK, 2);
PIN(RECORD_LOSS, 3);
PIN(RECORD_MAPPING, 4);
PIN(RECORD_NAME, 5);
PIN(RECORD_EXEC, 6);
PIN(RECORD_FORK, 7);
PIN(RECORD_EXIT, 8);

/* Marks. */
PIN(MARK_CUT_START, 1);
PIN(MARK_CUT_END, 2);
PIN(MARK_WIDENED, 4);
PIN(MARK_GLOBAL_ID, 8);

/* Shapes, which the public header also gives out. */
PIN_SHAPE(SHAPE_SAMPLE, 0);
PIN_SHAPE(SHAPE_SPAN, 1);
PIN_SHAPE(SHAPE_BEGIN, 2);
PIN_SHAPE(SHAPE_END, 3);
PIN_SHAPE(SHAPE_INSTANT, 4);
PIN_SHAPE(SHAPE_COUNTER, 5);
PIN_SHAPE(SHAPE_ASYNC_BEGIN, 6);
PIN_SHAPE(SHAPE_ASYNC_STEP, 7);
PIN_SHAPE(SHAPE_ASYNC_END, 8);
PIN_SHAPE(SHAPE_FLOW_START, 9);
PIN_SHAPE(SHAPE_FLOW_STEP, 10);
PIN_SHAPE(SHAPE_FLOW_END, 11);
PIN_SHAPE(SHAPE_STATE, 12);

_Static_assert(MODE_COUNT <= 1 << CLASS_MODE_BITS && FRAME_FORM_COUNT <= 1 << CLASS_FORM_BITS &&
                   SHAPE_COUNT <= 1 << SHAPE_BITS,
               "each has only so many bits in a .tb");
