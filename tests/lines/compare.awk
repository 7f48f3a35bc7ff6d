# Reads the places that llvm-symbolizer was asked for, its answers, and tbtool's frames. A frame is
# "|FUNCTION@FILE:LINE" for each inlined call. A sample agrees if all its frames in the program do.
FILENAME == "places" {
    places[asked++] = $0
    next
}

FILENAME == "theirs" {
    place = places[answered + 0]
    if ($0 == "") {
        answered++
    } else if (++row % 2) {
        answers[place] = answers[place] "|" $0
    } else if ($0 !~ /^\?\?:/) {
        sub(/:[0-9]+$/, "")
        # It repeats a relative directory of compilation, which is "." in Go.
        sub(/^\.\/\.\//, "./")
        answers[place] = answers[place] "@" $0
    }
    next
}

{
    samples += !($1 in seen)
    seen[$1]
    frames++
    inlined += gsub(/@/, "@", $4) > 1
    answer = answers[$2 "\t" $3]
    gsub(/\\x3b/, ";", $4)
    # llvm-symbolizer has no name for a stub, or that of whatever comes before it. Nor has it one
    # for the byte before the function that a signal handler returns to.
    if ($4 == answer || ($4 ~ /@plt$/ && answer !~ /@/) || (answer == "|??" && $4 !~ /@/))
        next
    wrong += !($1 in differs)
    differs[$1]
    if (!shown[$2]++ && examples++ < 3)
        print "at " $2 "\n  tbtool: " $4 "\n  llvm:   " answer
}

END {
    printf "%s: %d of %d samples agree; %d of their %d frames have inlined calls\n", name,
        samples - wrong, samples, inlined, frames
    exit !(inlined > 0 && wrong * 1000 <= samples)
}
