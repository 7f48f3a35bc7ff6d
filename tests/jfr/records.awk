# Lists a sound flight recording from the bytes that `od -An -v -tu1` prints. A line has the offset and
# size of a record, and its type id, or else "chunk", or "flush" for a copy of the header.
function number(    value, scale, i) {
    scale = 1
    for (i = 0; i < 8 && byte[at] > 127; i++) {
        value += (byte[at++] - 128) * scale
        scale *= 128
    }
    return value + byte[at++] * scale
}

{ for (i = 1; i <= NF; i++) byte[total++] = $i }

END {
    for (start = 0; start < total; start += size) {
        at = start
        if (start == chunk_end + 0) {
            for (size = i = 0; i < 8; i++)
                size = size * 256 + byte[start + 8 + i]
            chunk_end = start + size
            print start, size = 68, "chunk"
            continue
        }
        if (!(size = number()))
            exit 1
        type = number()
        if (type == 1) {
            number(); number(); number()
            if (byte[at] % 4 >= 2)
                type = "flush"
        }
        print start, size, type
    }
}
