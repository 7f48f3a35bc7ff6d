/* replay TARGET FILE...: runs every variant of a fuzz target on each file. */
#include <stdio.h>

#include "libtrace/io/file.h"
#include "libtrace/stages/symbols/listing.h"
#include "tests/fuzz/targets.h"

int main(int count, char **arguments)
{
    const struct target *target = count > 2 ? target_named(arguments[1]) : NULL;
    if (!target) {
        fputs("usage: replay TARGET FILE...\n", stderr);
        return EXIT_FAILURE;
    }
    for (int i = 2; i < count; i++) {
        fprintf(stderr, "%s: %s\n", target->name, arguments[i]);
        struct buffer input = {0};
        target_require(listing_read(file_open_regular(arguments[i]), &input), NULL,
                       "the file can be read");
        for (unsigned variant = 0; variant < target->variants; variant++)
            target_run(target, buffer_bytes(&input), variant);
        buffer_release(&input);
    }
    return EXIT_SUCCESS;
}
