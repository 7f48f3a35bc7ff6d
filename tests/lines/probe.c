/* Prints its own call stacks as `perf script` would, so that tests need no recorder. It is both C
 * and C++. The tests find its lines by the comments at their ends. */
#include <stdio.h>
#include <stdlib.h>

#define CALLED __attribute__((noinline))
#ifdef __cplusplus
#define INLINED inline __attribute__((always_inline))
#else
#define INLINED static inline __attribute__((always_inline))
#endif

extern char image_start[] __asm__("__executable_start");
static const char *program;
static char *volatile places[3];
static volatile int effect;

#ifdef __cplusplus
namespace probe
{
#endif

CALLED void note_place(void)
{
    places[0] = (char *)__builtin_return_address(0);
}

INLINED void inner(void)
{
    note_place(); /* inner calls */
    effect = 1;   /* inner goes on */
}

INLINED void middle(void)
{
    inner(); /* middle calls */
    effect = 2;
}

CALLED void outer(void)
{
    places[1] = (char *)__builtin_return_address(0);
    middle(); /* outer calls */
}

static void print_sample(int weight, const char *sampled, const char *caller)
{
    printf("probe 1/1 1.%06d: %d cpu-clock: \n", weight, weight);
    printf("\t%16lx [unknown] (%s)\n", (unsigned long)(sampled - image_start), program);
    printf("\t%16lx [unknown] (%s)\n\n", (unsigned long)(caller - image_start), program);
}

CALLED __attribute__((noreturn)) void print_samples(void)
{
    places[2] = (char *)__builtin_return_address(0);
    print_sample(1, places[0], places[1]);
    print_sample(2, places[0], places[0]);
    print_sample(4, places[0], places[2]);
    exit(0);
}

#ifdef __cplusplus
}
using namespace probe;
#endif

int main(int count, char **arguments)
{
    program = arguments[count - 1];
    outer();         /* main calls */
    print_samples(); /* main ends */
}
