/* Writes a pipe-mode perf.data that has very many of one thing.
 * usage: shapes samples|mappings|remappings|forks|threads|events|attrs COUNT [SEED] >OUTPUT
 * Each sample weighs 1000. Other seeds give other runs, at the same time. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TYPE_MMAP = 1,
    TYPE_COMM = 3,
    TYPE_EXIT = 4,
    TYPE_FORK = 7,
    TYPE_SAMPLE = 9,
    TYPE_ATTR = 64,
    TYPE_FINISHED_ROUND = 68,
    TYPE_EVENT_UPDATE = 78,
    IN_USER = 2,
    PAGE = 4096,
    PARENT = 100,
    PARENT_MAPPINGS = 900, /* that each fork inherits */
    ROUND_SAMPLES = 5000,
};

#define PROGRAM UINT64_C(0x400000)
#define TOP UINT64_C(0x600000000000)
/* ip, tid, time, call chain, period and identifier */
#define FIELDS UINT64_C(0x10127)
#define SAMPLE_ID_ALL (UINT64_C(1) << 18)
#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})

static uint64_t now = 1000000000000;
static uint64_t first_id;
static uint64_t samples;

static uint64_t pair(uint64_t first, uint64_t second)
{
    const uint32_t halves[] = {(uint32_t)first, (uint32_t)second};
    uint64_t word;
    memcpy(&word, halves, sizeof word);
    return word;
}

/* The text may be NULL. With a task other than 0, the record gets a trailer. */
static void put_record(uint32_t type, const uint64_t *words, size_t size, const char *text,
                       uint64_t task)
{
    char padded[64] = {0};
    size_t text_size = text ? ((size_t)snprintf(padded, sizeof padded, "%s", text) / 8 + 1) * 8 : 0;
    const uint64_t trailer[] = {task, now, first_id};
    size_t trailer_size = task ? sizeof trailer : 0;
    const uint16_t rest[] = {type < TYPE_ATTR ? IN_USER : 0,
                             (uint16_t)(8 + size + text_size + trailer_size)};
    fwrite(&type, sizeof type, 1, stdout);
    fwrite(rest, sizeof rest, 1, stdout);
    fwrite(words, 1, size, stdout);
    fwrite(padded, 1, text_size, stdout);
    fwrite(trailer, 1, trailer_size, stdout);
    now += 10000;
}

static void put_attr(uint64_t event)
{
    put_record(
        TYPE_ATTR,
        WORDS(pair(4, 64), event + 1, 1000, FIELDS, 0, SAMPLE_ID_ALL, 0, 0, first_id + event), NULL,
        0);
}

static void put_event_name(uint64_t event)
{
    char name[32];
    (void)snprintf(name, sizeof name, "event-%llu", (unsigned long long)event);
    put_record(TYPE_EVENT_UPDATE, WORDS(2, first_id + event), name, 0);
}

static void put_mapping(uint64_t start, uint64_t module)
{
    char path[48];
    (void)snprintf(path, sizeof path, "/opt/demo/module-%llu", (unsigned long long)module);
    put_record(TYPE_MMAP, WORDS(pair(PARENT, PARENT), start, PAGE, 0), path, pair(PARENT, PARENT));
}

static void put_sample(uint64_t event, uint64_t pid, uint64_t tid, uint64_t address)
{
    put_record(TYPE_SAMPLE,
               WORDS(first_id + event, address, pair(pid, tid), now, 1000, 3, (uint64_t)-512,
                     address, PROGRAM + samples % 7 * 16),
               NULL, 0);
    if (++samples % ROUND_SAMPLES == 0)
        put_record(TYPE_FINISHED_ROUND, &now, 0, NULL, 0);
}

static void put_task(uint32_t type, uint64_t pid, uint64_t tid)
{
    put_record(type, WORDS(pair(pid, PARENT), pair(tid, PARENT), now), NULL, pair(pid, tid));
}

static void put_one(const char *shape, uint64_t i)
{
    uint64_t task = PARENT + 1 + i;
    if (strstr(shape, "mappings")) {
        uint64_t start = TOP - (strcmp(shape, "mappings") == 0 ? i * 2 * PAGE : 0);
        put_mapping(start, 1 + i % 3);
        put_sample(0, PARENT, PARENT, start);
    } else if (strcmp(shape, "forks") == 0) {
        put_task(TYPE_FORK, task, task);
        put_sample(0, task, task, TOP - i % PARENT_MAPPINGS * 2 * PAGE);
        put_task(TYPE_EXIT, task, task);
    } else if (strcmp(shape, "threads") == 0) {
        put_task(TYPE_FORK, PARENT, task);
        put_sample(0, PARENT, task, PROGRAM + i % 256 * 16);
    } else {
        put_sample(strcmp(shape, "events") == 0 ? i : 0, PARENT, PARENT, PROGRAM + i % 251 * 16);
    }
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    const char *shape = arguments[1];
    uint64_t size = strtoull(arguments[2], NULL, 10);
    first_id = 1 + (count > 3 ? strtoull(arguments[3], NULL, 10) << 20 : 0);
    const uint64_t header[] = {UINT64_C(0x32454c4946524550), 16};
    fwrite(header, sizeof header, 1, stdout);
    int is_only_attrs = strcmp(shape, "attrs") == 0;
    uint64_t events = is_only_attrs || strcmp(shape, "events") == 0 ? size : 1;
    for (uint64_t event = 0; event < events; event++)
        put_attr(event);
    if (is_only_attrs)
        return fflush(stdout) != 0;
    for (uint64_t event = 0; event < events; event++)
        put_event_name(event);
    put_record(TYPE_COMM, WORDS(pair(PARENT, PARENT)), "demo", pair(PARENT, PARENT));
    put_mapping(PROGRAM, 0);
    for (uint64_t i = 0; strcmp(shape, "forks") == 0 && i < PARENT_MAPPINGS; i++)
        put_mapping(TOP - i * 2 * PAGE, 1 + i % 3);
    for (uint64_t i = 0; i < size; i++)
        put_one(shape, i);
    return fflush(stdout) != 0;
}
