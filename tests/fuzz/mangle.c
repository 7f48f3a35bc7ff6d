/* mangle FILE SEED: prints the file with one random injury, and says on standard error which.
 * mangle FILE SEED LIMIT: the injury is one flipped bit before that offset. */
#include <stdio.h>

#include "libtrace/base/buffer.h"
#include "libtrace/base/hash.h"

enum harm {
    HARM_BITS,
    HARM_EARLY_BIT,
    HARM_LATE_BIT,
    HARM_ZEROS,
    HARM_NOISE,
    HARM_DELETION,
    HARM_REPEAT,
    HARM_SWAP,
    HARM_KINDS,
};

enum {
    MOST_FLIPS = 16,
    START_SIZE = 2048, /* the header and the first records */
    END_SIZE = 6144,   /* the features */
};

static size_t draw(uint64_t *state, size_t bound)
{
    return (size_t)(hash_pair(hash_pair(++*state, 0), 0) % bound);
}

static void flip(struct buffer *file, size_t start, size_t length, uint64_t *state)
{
    size_t offset = start + draw(state, length);
    size_t bit = draw(state, 8);
    file->data[offset] ^= (uint8_t)(1U << bit);
    fprintf(stderr, "bit %zu flipped at %zu; ", bit, offset);
}

static void swap_blocks(struct buffer *file, uint64_t *state)
{
    size_t size = (size_t)512 << draw(state, 4);
    size_t blocks = MAX(file->length / size, 1U);
    size_t one = draw(state, blocks) * size;
    size_t other = draw(state, blocks) * size;
    for (size_t i = 0; i < MIN(size, file->length); i++) {
        uint8_t byte = file->data[one + i];
        file->data[one + i] = file->data[other + i];
        file->data[other + i] = byte;
    }
    fprintf(stderr, "%zu bytes swapped at %zu and %zu", size, one, other);
}

/* Half of the stretches keep the records' alignment, which hides them better. */
static struct bytes harm_stretch(struct buffer *file, enum harm harm, uint64_t *state)
{
    size_t unit = draw(state, 2) ? 1 : sizeof(uint64_t);
    size_t offset = 1 + draw(state, file->length - 1);
    size_t length = unit * (1 + draw(state, ((size_t)16 << draw(state, 10)) / unit));
    length = MIN(length, file->length - offset);
    static const char *const names[] = {"zeroed", "overwritten", "deleted", "repeated"};
    fprintf(stderr, "%zu bytes %s at %zu", length, names[harm - HARM_ZEROS], offset);
    for (size_t i = 0; harm <= HARM_NOISE && i < length; i++)
        file->data[offset + i] = harm == HARM_ZEROS ? 0 : (uint8_t)draw(state, 256);
    fwrite(file->data, 1, offset + (harm == HARM_REPEAT ? length : 0), stdout);
    return bytes_after(buffer_bytes(file), offset + (harm == HARM_DELETION ? length : 0));
}

/* Gives what has yet to be printed. */
static struct bytes harm_somehow(struct buffer *file, uint64_t *state)
{
    enum harm harm = (enum harm)draw(state, HARM_KINDS);
    size_t end_size = MIN(file->length, (size_t)END_SIZE);
    if (harm == HARM_BITS) {
        for (size_t left = 1 + draw(state, MOST_FLIPS); left > 0; left--)
            flip(file, 0, file->length, state);
    } else if (harm == HARM_EARLY_BIT) {
        flip(file, 0, MIN(file->length, (size_t)START_SIZE), state);
    } else if (harm == HARM_LATE_BIT) {
        flip(file, file->length - end_size, end_size, state);
    } else if (harm == HARM_SWAP) {
        swap_blocks(file, state);
    } else {
        return harm_stretch(file, harm, state);
    }
    return buffer_bytes(file);
}

int main(int count, char **arguments)
{
    FILE *input = count >= 3 ? fopen(arguments[1], "rb") : NULL;
    if (!input)
        return EXIT_FAILURE;
    struct buffer file = {0};
    char block[BUFSIZ];
    for (size_t length = sizeof block; length == sizeof block;) {
        length = fread(block, 1, sizeof block, input);
        buffer_put(&file, bytes_of(block, length));
    }
    fclose(input);
    size_t limit = count > 3 ? strtoul(arguments[3], NULL, 10) : 0;
    bool is_usable = !file.failed && file.length > 1 && limit <= file.length;
    if (is_usable) {
        uint64_t state = hash_bytes(0, bytes_of_text(arguments[2]));
        if (limit)
            flip(&file, 0, limit, &state);
        struct bytes rest = limit ? buffer_bytes(&file) : harm_somehow(&file, &state);
        is_usable = rest.length == 0 || fwrite(rest.data, rest.length, 1, stdout) == 1;
    }
    buffer_release(&file);
    return is_usable && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
