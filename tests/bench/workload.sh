#!/bin/sh
# The mixed workload: a C++ compiler, Python, a JIT, a compressor and a walk of the file system.
# usage: workload.sh [ROUNDS]      Two rounds take about a minute.
set -eu

compile() {
    printf '%s\n' '#include <map>' '#include <regex>' '#include <sstream>' \
        'int main(int count, char **words) {' \
        '  std::map<std::string, int> hits; std::ostringstream out;' \
        '  while (count--) hits[words[count]] += std::regex_search(words[count], std::regex("x+y?"));' \
        '  for (auto &hit : hits) out << hit.first << hit.second;' \
        '  return out.str().size(); }' | g++ -O2 -x c++ -S -o /dev/null -
}

interpret() {
    python3 -c 'import ast, glob, os
for path in glob.glob(os.path.dirname(os.__file__) + "/*.py"):
    ast.dump(ast.parse(open(path, "rb").read()))'
}

run_jit() {
    node -e 'const ways = (n) => (n < 3 ? n : ways(n - 1) + ways(n - 2));
let items = [];
for (let id = 0; id < 300000; id++) items.push({ id, tag: String(Math.sin(id)) });
for (const _ of "four") items = JSON.parse(JSON.stringify(items)).sort((p, q) => (p.tag > q.tag) - (p.tag < q.tag));
ways(36);'
}

for _ in $(seq "${1:-2}"); do
    compile
    interpret
    run_jit
    tar -cf - -C /usr include | gzip >/dev/null
    find /usr/share -type f >/dev/null
done
