/* The processes and threads of one run through time. */
#include "libtrace/stages/bind/process_table.h"

/* A task is still sampled for a moment after its exit is recorded. */
#define AFTERLIFE_NS 100000000

/* Linux gives out no higher id. */
#define LAST_TASK_ID 4194304

static void free_tasks(struct task *task)
{
    while (task) {
        struct task *earlier = task->earlier;
        ARRAY_RELEASE(&task->names);
        ARRAY_RELEASE(&task->exec_times);
        space_release(&task->space);
        free(task);
        task = earlier;
    }
}

static void release_list(struct task_list *list)
{
    ARRAY_EACH(task, &list->newest)
        free_tasks(*task);
    ARRAY_RELEASE(&list->newest);
    ARRAY_RELEASE(&list->next_lives);
    map_release(&list->numbers);
}

void process_table_release(struct process_table *table)
{
    space_release(&table->kernel);
    release_list(&table->processes);
    release_list(&table->threads);
}

static struct task *newest(const struct task_list *list, uint32_t id)
{
    uint64_t number = map_get(&list->numbers, id, 0);
    return number ? list->newest.items[number - 1] : NULL;
}

static struct task *add_task(struct task_list *list, uint32_t id, uint32_t pid, uint64_t born)
{
    struct map_entry *entry =
        ARRAY_RESERVE(&list->newest, 1) ? map_entry(&list->numbers, id, 0) : NULL;
    struct task *task = entry ? calloc(1, sizeof *task) : NULL;
    if (!task)
        return NULL;
    if (!entry->value) {
        list->newest.items[list->newest.count++] = NULL;
        entry->value = list->newest.count;
    }
    struct task **slot = &list->newest.items[entry->value - 1];
    *task = (struct task){.earlier = *slot, .born = born, .ended = ABSENT, .pid = pid};
    /* A fork that is recorded twice starts one life. */
    if (*slot)
        task->life = (uint16_t)((*slot)->life + ((*slot)->born < born));
    else if (id < list->next_lives.count)
        task->life = list->next_lives.items[id];
    return *slot = task;
}

static struct task *process_for(struct process_table *table, uint32_t pid)
{
    struct task *process = newest(&table->processes, pid);
    return process ? process : add_task(&table->processes, pid, pid, 0);
}

static struct task *add_thread(struct process_table *table, uint32_t pid, uint32_t tid,
                               uint64_t born)
{
    struct task *process = process_for(table, pid);
    if (!process)
        return NULL;
    process->thread_count++;
    process->ended = ABSENT;
    return add_task(&table->threads, tid, pid, born);
}

static bool mark_change(struct process_table *table, struct address_space *space, uint64_t time)
{
    return space_mark_change(space, (struct epoch){time, ++table->epochs});
}

static bool is_long_gone(const struct task *task, uint64_t time)
{
    return task->ended < time && time - task->ended > AFTERLIFE_NS;
}

/* Only a name or a mapping may tell that a pid is in use again, if the fork was not recorded. */
static struct task *living_process(struct process_table *table, uint32_t pid, uint64_t time)
{
    struct task *owner = process_for(table, pid);
    return owner && is_long_gone(owner, time) ? add_task(&table->processes, pid, pid, time) : owner;
}

static bool apply_mapping(struct process_table *table, const struct mapping *mapping)
{
    struct address_space *space = &table->kernel;
    if (!(mapping->flags & MAPPING_KERNEL)) {
        struct task *process = living_process(table, mapping->pid, mapping->since);
        if (!process)
            return false;
        space = &process->space;
    }
    return space_map(space, mapping) && mark_change(table, space, mapping->since);
}

static bool apply_name(struct process_table *table, const struct record *record)
{
    const struct task_change *change = &record->task;
    struct task *thread = newest(&table->threads, change->tid);
    if (!living_process(table, change->pid, record->time))
        return false;
    /* When another thread execs, it takes the id of the leader, whose exit has been recorded. */
    if (!thread || thread->ended != ABSENT) {
        const struct task *ended = thread;
        thread = add_thread(table, change->pid, change->tid, ended ? record->time : 0);
        /* A name so soon after the exit, with no fork between, is for the same thread's last
         * samples. */
        if (thread && ended && !is_long_gone(ended, record->time))
            thread->life = ended->life;
    }
    if (!thread || !ARRAY_PUSH(&thread->names, (struct naming){record->time, change->name}))
        return false;
    if (record->kind != RECORD_EXEC)
        return true;
    struct task *process = process_for(table, change->pid);
    return process && ARRAY_PUSH(&process->exec_times, record->time) &&
           mark_change(table, &process->space, record->time);
}

static bool fork_process(struct process_table *table, const struct record *record)
{
    const struct task_change *change = &record->task;
    const struct task *parent = newest(&table->processes, change->parent_pid);
    /* A fork at time 0 only introduces a process that was there before the run. */
    if (record->time == 0 && newest(&table->processes, change->pid))
        return true;
    struct task *child = add_task(&table->processes, change->pid, change->pid, record->time);
    if (child && parent)
        space_inherit(&child->space, &parent->space, change->pid, record->time);
    return child && mark_change(table, &child->space, record->time);
}

static bool apply_fork(struct process_table *table, const struct record *record)
{
    const struct task_change *change = &record->task;
    if (change->pid == change->tid && change->pid != change->parent_pid &&
        !fork_process(table, record))
        return false;
    const struct task *parent = newest(&table->threads, change->parent_tid);
    uint32_t name = parent && parent->names.count ? ARRAY_LAST(&parent->names)->name : 0;
    if (record->time == 0 && newest(&table->threads, change->tid))
        return true;
    struct task *thread = add_thread(table, change->pid, change->tid, record->time);
    return thread && (!name || ARRAY_PUSH(&thread->names, (struct naming){record->time, name}));
}

static void apply_exit(struct process_table *table, const struct record *record)
{
    struct task *thread = newest(&table->threads, record->task.tid);
    struct task *process = newest(&table->processes, record->task.pid);
    if (thread && thread->ended == ABSENT) {
        thread->ended = record->time;
        if (process && process->thread_count)
            process->thread_count--;
    }
    /* Threads that the records never introduced may go on, but not beyond their leader. */
    const struct task *leader = newest(&table->threads, record->task.pid);
    bool has_lost_leader = leader ? leader->ended != ABSENT : record->task.pid == record->task.tid;
    if (process && process->thread_count == 0 && has_lost_leader)
        process->ended = record->time;
}

bool process_table_apply(struct process_table *table, const struct record *record)
{
    table->changes++;
    switch (record->kind) {
    case RECORD_MAPPING:
        return apply_mapping(table, &record->mapping);
    case RECORD_FORK:
        return apply_fork(table, record);
    case RECORD_EXIT:
        apply_exit(table, record);
        return true;
    default:
        return apply_name(table, record);
    }
}

/* Narrows `valid` so that `change` is not inside it. */
static void bound_by(struct time_range *valid, uint64_t time, uint64_t change)
{
    if (change <= time)
        valid->first = MAX(valid->first, change);
    else
        valid->last = MIN(valid->last, change - 1);
}

static const struct task *task_at(const struct task_list *list, uint32_t id, uint64_t time,
                                  struct time_range *valid)
{
    const struct task *task = newest(list, id);
    for (; task; task = task->earlier) {
        bound_by(valid, time, task->born);
        if (task->born <= time)
            break;
    }
    return task;
}

static uint32_t name_at(const struct task *thread, uint64_t time, struct time_range *valid)
{
    for (size_t i = thread ? thread->names.count : 0; i > 0; i--) {
        const struct naming *naming = &thread->names.items[i - 1];
        bound_by(valid, time, naming->since);
        if (naming->since <= time)
            return naming->name;
    }
    return 0;
}

struct task_view process_table_view(const struct process_table *table, uint32_t pid, uint32_t tid,
                                    uint64_t time)
{
    struct task_view view = {.valid = {0, UINT64_MAX}};
    const struct task *thread = task_at(&table->threads, tid, time, &view.valid);
    view.thread_life = thread ? thread->life : 0;
    view.thread_name = name_at(thread, time, &view.valid);
    view.process_name =
        name_at(task_at(&table->threads, pid, time, &view.valid), time, &view.valid);
    uint64_t user_epoch = 0;
    const struct task *process = task_at(&table->processes, pid, time, &view.valid);
    if (process) {
        view.process_life = process->life;
        view.space = &process->space;
        user_epoch = space_epoch(&process->space, time, &view.valid);
        size_t execs = ARRAY_COUNT_WHILE(exec_time, &process->exec_times, *exec_time <= time);
        view.exec_time = execs ? process->exec_times.items[execs - 1] : 0;
    }
    view.epoch =
        hash_pair(hash_pair(user_epoch, 0), space_epoch(&table->kernel, time, &view.valid)) | 1;
    return view;
}

/* False if nothing is left of the task. */
static bool prune_task(struct task *task, uint64_t horizon)
{
    if (is_long_gone(task, horizon)) {
        free_tasks(task);
        return false;
    }
    while (task->born > horizon && task->earlier)
        task = task->earlier;
    free_tasks(task->earlier);
    task->earlier = NULL;
    space_prune(&task->space, horizon);
    size_t past = 0;
    while (past + 1 < task->names.count && task->names.items[past + 1].since <= horizon)
        past++;
    ARRAY_REMOVE(&task->names, 0, past);
    return true;
}

/* False when out of memory. */
static bool remember_life(struct task_list *list, uint64_t id, const struct task *task)
{
    if (id > LAST_TASK_ID)
        return true;
    if (!ARRAY_EXTEND_TO(&list->next_lives, (size_t)id + 1))
        return false;
    list->next_lives.items[id] = (uint16_t)(task->life + 1);
    return true;
}

static bool prune_list(struct task_list *list, uint64_t horizon)
{
    size_t kept = 0;
    bool has_memory = true;
    ARRAY_EACH(entry, &list->numbers.entries) {
        struct task *task = entry->value ? list->newest.items[entry->value - 1] : NULL;
        entry->value = 0;
        if (task && is_long_gone(task, horizon))
            has_memory &= remember_life(list, entry->first, task);
        if (task && prune_task(task, horizon)) {
            list->newest.items[kept++] = task;
            entry->value = kept;
        }
    }
    list->newest.count = kept;
    map_compact(&list->numbers);
    return has_memory;
}

bool process_table_prune(struct process_table *table, uint64_t horizon)
{
    if (table->changes < 1024 + table->threads.newest.count)
        return true;
    table->changes = 0;
    space_prune(&table->kernel, horizon);
    return prune_list(&table->processes, horizon) && prune_list(&table->threads, horizon);
}
