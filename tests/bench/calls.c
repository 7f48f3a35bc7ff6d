/* A workload for tracers of function calls: threads that build, search and sort small trees. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    THREADS = 4,
    ROUNDS = 60,
    KEYS = 200,
};

struct tree {
    unsigned key;
    struct tree *sides[2];
};

#define TRACED __attribute__((noinline)) static

TRACED unsigned next_key(unsigned *seed)
{
    *seed = *seed * 1103515245 + 12345;
    return *seed >> 16;
}

TRACED void insert(struct tree **place, struct tree *leaf)
{
    if (*place)
        insert(&(*place)->sides[leaf->key > (*place)->key], leaf);
    else
        *place = leaf;
}

TRACED unsigned height_of(const struct tree *tree)
{
    if (!tree)
        return 0;
    unsigned left = height_of(tree->sides[0]);
    unsigned right = height_of(tree->sides[1]);
    return 1 + (left > right ? left : right);
}

TRACED int compare_keys(const void *left, const void *right)
{
    return (int)((const struct tree *)left)->key - (int)((const struct tree *)right)->key;
}

TRACED void *work(void *seed)
{
    unsigned heights = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct tree nodes[KEYS] = {0};
        struct tree *root = NULL;
        for (int i = 0; i < KEYS; i++) {
            nodes[i].key = next_key(seed);
            insert(&root, &nodes[i]);
        }
        heights += height_of(root);
        qsort(nodes, KEYS, sizeof nodes[0], compare_keys);
    }
    printf("%u\n", heights);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    unsigned seeds[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        seeds[i] = i;
        if (pthread_create(&threads[i], NULL, work, &seeds[i]) != 0)
            return 1;
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
