/* Unwinding of snapshots that are laid out by hand for fixtures/symbols/frames.S. */
#include "libtrace/stages/symbols/unwind.h"

#include "libtrace/stages/symbols/name.h"
#include "tests/support/scene.h"

enum {
    STACK = 0x7ff00000,
    /* Addresses within the functions. */
    CODE = 0x70000000,
    FIRST = CODE + 0x08,
    FRAMED = CODE + 0x28,
    FRAMELESS = CODE + 0x48,
    END_OF_FRAMELESS = CODE + 0x60,
    LEAF = CODE + 0x60,
    UNDESCRIBED = CODE + 0x88,
    TRAMPOLINE = CODE + 0xa8,
    COMPUTED = CODE + 0xc8,
    POPPED = CODE + 0xe8,
    OBSCURE = CODE + 0x108,
    LEAVING = CODE + 0x128,
    SECOND_MAPPING = CODE + SCENE_MAPPING_SIZE,
};

/* Registers go by perf's numbers. */
struct target {
    const char *fixture;
    uint64_t mask;
    uint64_t abi;
    unsigned program_counter;
    unsigned stack_pointer;
    unsigned frame_pointer;
    unsigned spare; /* the link register, or rdi */
};

static const struct target x86_64 = {"good-frames-x86-64.so", 0xff0fff, 2, 8, 7, 6, 5};
static const struct target x86_debug = {"good-frames-debug.so", 0xff0fff, 2, 8, 7, 6, 5};
static const struct target x86_32 = {"good-frames-i386.so", 0xff0fff, 1, 8, 7, 6, 5};
static const struct target aarch64 = {"good-frames-aarch64.so", 0x1ffffffff, 2, 32, 31, 29, 30};

struct thread {
    uint64_t program_counter;
    uint64_t frame_pointer;
    uint64_t spare;
    size_t valid; /* words of the stack; 0 for all */
    uint64_t stack[12];
};

static struct scene scene_for(const struct target *target)
{
    struct scene scene = scene_new();
    place_fixture(target->fixture, "demo");
    uint32_t mapping = scene_map(&scene, absolute_path("demo"), FIXTURE_BUILD_ID);
    scene_mapping(&scene, mapping)->offset = fixture_offset(target->fixture, ".text");
    struct event *event = catalog_event(scene.catalog, scene.event);
    event->flags = EVENT_SNAPSHOTS;
    event->register_mask = target->mask;
    return scene;
}

static void give_snapshot(struct scene *scene, struct sample *sample, const struct target *target,
                          struct thread thread)
{
    uint64_t registers[64] = {0};
    registers[target->program_counter] = thread.program_counter;
    registers[target->stack_pointer] = STACK;
    registers[target->frame_pointer] = thread.frame_pointer;
    registers[target->spare] = thread.spare;
    struct buffer snapshot = {0};
    buffer_put_u64(&snapshot, target->abi);
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        if (target->mask >> i & 1)
            buffer_put_u64(&snapshot, registers[i]);
    }
    size_t word = target->abi == 1 ? sizeof(uint32_t) : sizeof(uint64_t);
    buffer_put_u64(&snapshot, COUNT_OF(thread.stack) * word);
    for (size_t i = 0; i < COUNT_OF(thread.stack); i++) {
        buffer_put_u64(&snapshot, thread.stack[i]);
        snapshot.length -= sizeof(uint64_t) - word;
    }
    buffer_put_u64(&snapshot, (thread.valid ? thread.valid : COUNT_OF(thread.stack)) * word);
    batch_set_snapshot(scene->batch, sample, buffer_bytes(&snapshot));
    buffer_release(&snapshot);
}

/* `end` is the summary's key that must count the one sample. It releases the scene. */
static void require_outcome(struct scene scene, const char *stack, const char *end)
{
    ck_assert_str_eq(scene_read_stacks(&scene), stack);
    const tbt_report *report = tbt_report_get(scene.session->summary, "unwinding");
    REQUIRE(tbt_report_integer(tbt_report_get(report, end)) == 1, "%s is not %s", stack, end);
    ck_assert(catalog_event(scene.catalog, scene.event)->flags & EVENT_UNWOUND);
    scene_release(&scene);
}

static void require_walk(const struct target *target, struct thread thread, const char *stack,
                         const char *end)
{
    struct scene scene = scene_for(target);
    give_snapshot(&scene, scene_add_sample(&scene, NULL, 0), target, thread);
    require_outcome(scene, stack, end);
}

TEST(frames_with_and_without_a_frame_pointer_are_walked_to_the_start)
{
    const struct target *const targets[] = {&x86_64, &x86_debug, &x86_32, &aarch64};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        uint64_t record = STACK + 6 * (targets[i] == &x86_32 ? 4 : 8);
        struct thread thread = {FRAMELESS, .frame_pointer = 0xbad,
                                .stack = {1, 1, record, FRAMED, 1, 1, 0, FIRST}};
        require_walk(targets[i], thread, "frameless<framed<first", "complete");
    }
}

TEST(a_call_at_the_very_end_of_a_function_belongs_to_that_function)
{
    require_walk(&x86_64, (struct thread){LEAF, .stack = {END_OF_FRAMELESS, 1, 1, 0, FIRST}},
                 "leaf<frameless<first", "complete");
}

TEST(aarch64_takes_a_leafs_caller_from_the_link_register_and_strips_signatures)
{
    struct thread thread = {LEAF, .spare = FRAMELESS, .stack = {1, 1, 0, FIRST | 0x5aULL << 48}};
    require_walk(&aarch64, thread, "leaf<frameless<first", "complete");
}

TEST(an_interrupted_function_is_found_at_its_exact_address)
{
    struct thread thread = {LEAF, .stack = {TRAMPOLINE, STACK + 40, LEAF, 1, 1, FIRST}};
    require_walk(&x86_64, thread, "leaf<trampoline<leaf<first", "complete");
}

TEST(rules_may_be_expressions_or_name_registers)
{
    require_walk(&x86_64, (struct thread){COMPUTED, .stack = {1, FIRST}}, "computed<first",
                 "complete");
    require_walk(&x86_64, (struct thread){POPPED, .spare = FIRST}, "popped<first", "complete");
    require_walk(&x86_64, (struct thread){OBSCURE, .stack = {FIRST}}, "obscure", "stuck");
}

TEST(a_register_that_an_epilogue_has_restored_keeps_its_value)
{
    require_walk(&x86_64, (struct thread){LEAVING, STACK + 8, .stack = {FRAMED, 0, FIRST}},
                 "leaving<framed<first", "complete");
}

TEST(rules_past_the_limits_are_not_used_and_cost_only_their_function_if_there_is_a_table)
{
    const char *const fixtures[] = {"bad-frames-greedy.so", "bad-frames-greedy-renamed.so",
                                    "bad-frames-greedy-debug.so"};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        struct target target = x86_64;
        target.fixture = fixtures[i];
        bool has_table = !strstr(fixtures[i], "debug");
        require_walk(&target, (struct thread){LEAF, STACK - 8, .stack = {FIRST}}, "leaf", "stuck");
        require_walk(&target, (struct thread){FRAMELESS, STACK - 8, .stack = {1, 1, 0, FIRST}},
                     "frameless", "stuck");
        require_walk(&target, (struct thread){COMPUTED, STACK - 8, .stack = {1, FIRST}},
                     has_table ? "computed<first" : "computed", has_table ? "complete" : "stuck");
    }
}

TEST(a_stub_without_rules_returns_to_its_caller)
{
    const struct target *const targets[] = {&x86_64, &aarch64};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        const char *fixture = targets[i]->fixture;
        uint64_t stub = CODE + fixture_offset(fixture, ".plt") - fixture_offset(fixture, ".text") +
                        (targets[i] == &x86_64 ? 16 : 32);
        require_walk(targets[i], (struct thread){stub, .spare = FIRST, .stack = {i ? 1 : FIRST}},
                     "puts@plt<first", "complete");
    }
}

TEST(code_without_rules_is_crossed_by_its_frame_pointer_if_that_leads_to_code)
{
    struct thread thread = {UNDESCRIBED, STACK + 8,
                            .stack = {1, STACK + 40, FRAMELESS, 1, 1, 0, FIRST}};
    require_walk(&x86_64, thread, "undescribed<frameless<first", "complete");
    require_walk(&aarch64, thread, "undescribed<frameless<first", "complete");
    thread.stack[2] = 0x1234;
    require_walk(&x86_64, thread, "undescribed", "stuck");
    require_walk(&x86_64, (struct thread){UNDESCRIBED, STACK - 8}, "undescribed", "stuck");
}

TEST(a_walk_ends_where_the_valid_part_of_the_snapshot_does)
{
    require_walk(&x86_64, (struct thread){LEAF, .valid = 4, .stack = {FRAMELESS, 1, 1, 0, FIRST}},
                 "leaf<frameless", "out_of_stack");
}

TEST(a_stack_that_loops_is_left)
{
    require_walk(&x86_64, (struct thread){FRAMED, STACK, .stack = {STACK, FRAMED}}, "framed<framed",
                 "stuck");
    require_walk(&aarch64, (struct thread){LEAF, .spare = LEAF + 4}, "leaf<leaf", "stuck");
}

TEST(a_missing_binary_stops_the_walk_with_a_warning_but_generated_code_does_not)
{
    struct thread thread = {LEAF, STACK + 8, .stack = {SECOND_MAPPING + 2, 0, FIRST}};
    struct scene scene = scene_for(&x86_64);
    scene_map(&scene, "/gone/library", FIXTURE_BUILD_ID);
    give_snapshot(&scene, scene_add_sample(&scene, NULL, 0), &x86_64, thread);
    ck_assert_str_eq(scene_read_stacks(&scene), "leaf<library+0x1");
    ck_assert(scene_has_said(&scene, "warnings", "for want of /gone/library"));
    require_outcome(scene, "leaf<library+0x1", "no_binary");

    scene = scene_for(&x86_64);
    scene_map(&scene, "[anon]", NULL);
    give_snapshot(&scene, scene_add_sample(&scene, NULL, 0), &x86_64, thread);
    require_outcome(scene, "leaf<[anon]+0x1<first", "complete");
}

TEST(a_walk_uses_the_mappings_of_its_own_process_and_moment)
{
    struct scene scene = scene_for(&x86_64);
    scene_mapping(&scene, 1)->since = 10;
    const struct mapping others[] = {
        {.since = 5, .pid = SCENE_PID}, {.since = 30, .pid = SCENE_PID}, {.since = 15, .pid = 7}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        scene.next_start = CODE + i;
        struct mapping *mapping = scene_mapping(&scene, scene_map(&scene, "/other", NULL));
        mapping->since = others[i].since;
        mapping->pid = others[i].pid;
    }
    struct sample *sample = scene_add_sample(&scene, NULL, 0);
    sample->time = 20;
    give_snapshot(&scene, sample, &x86_64, (struct thread){LEAF, .stack = {FIRST}});
    require_outcome(scene, "leaf<first", "complete");
}

TEST(kernel_frames_stay_innermost_and_recorded_frames_outlast_a_shorter_walk)
{
    const struct frame frames[] = {{0xffffffff81000000, .mode = MODE_KERNEL},
                                   {OBSCURE, 1, .mode = MODE_USER},
                                   {FRAMED, 1, .mode = MODE_USER}};
    struct scene scene = scene_for(&x86_64);
    give_snapshot(&scene, scene_add_sample(&scene, frames, 1), &x86_64,
                  (struct thread){LEAF, .stack = {FIRST}});
    require_outcome(scene, "[unknown]<leaf<first", "complete");

    scene = scene_for(&x86_64);
    give_snapshot(&scene, scene_add_sample(&scene, frames, 3), &x86_64, (struct thread){OBSCURE});
    require_outcome(scene, "[unknown]<obscure<framed", "stuck");
}

TEST(a_snapshot_that_is_cut_or_has_no_user_state_leaves_the_stack_as_it_was)
{
    for (int is_cut = 0; is_cut <= 1; is_cut++) {
        struct scene scene = scene_for(&x86_64);
        struct sample *sample = scene_add_hit(&scene, 1, LEAF - CODE);
        give_snapshot(&scene, sample, &x86_64, (struct thread){LEAF, .stack = {FIRST}});
        if (is_cut)
            batch_own_detail(scene.batch, sample)->snapshot.length -= 20;
        else
            scene.batch->bytes.data[row_detail(scene.batch, sample)->snapshot.offset] = 0;
        require_outcome(scene, "leaf", is_cut ? "stuck" : "complete");
    }
}

TEST(snapshots_of_another_architecture_are_kept)
{
    struct scene scene = scene_for(&x86_64);
    scene_set(&scene, PROPERTY_ARCHITECTURE, "ppc64le");
    give_snapshot(&scene, scene_add_hit(&scene, 1, LEAF - CODE), &x86_64, (struct thread){LEAF});
    ck_assert_str_eq(scene_read_stacks(&scene), "leaf(snapshot)");
    ck_assert(!(catalog_event(scene.catalog, scene.event)->flags & EVENT_UNWOUND));
    ck_assert(scene_has_said(&scene, "warnings", "not unwound"));
    scene_release(&scene);
}

TEST(frames_that_are_added_to_a_named_stream_get_names_too)
{
    struct scene scene = scene_for(&x86_64);
    give_snapshot(&scene, scene_add_hit(&scene, 1, LEAF - CODE), &x86_64,
                  (struct thread){LEAF, .stack = {FIRST}});
    REQUIRE_OK(scene.session, stage_name(scene_open(&scene)));
    require_outcome(scene, "leaf<first", "complete");
}
