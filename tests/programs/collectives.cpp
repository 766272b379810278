// Checks one collective against its definition, with random arguments on communicators of every size.
// usage: collectives NAME SEED [ONLY_THIS_SIZE]
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "check.h"

namespace {

// The map x -> a x + b. Composing two depends on their order.
struct Element {
  unsigned a = 0;
  unsigned b = 0;
  bool operator==(const Element&) const = default;
};
Element add(Element x, Element y) { return {x.a + y.a, x.b + y.b}; }
Element compose(Element x, Element y) { return {x.a * y.a, x.a * y.b + x.b}; }

constexpr unsigned untouched = 0xDEADBEEF;
enum class Layout { predefined, contiguous, strided };
int stride = 1;  // between an element's two numbers, for the user's operations

template <Element (*operation)(Element, Element)>
void apply(void* in, void* inout, int* count, MPI_Datatype* /*type*/) {
  const auto* x = static_cast<unsigned*>(in);
  auto* y = static_cast<unsigned*>(inout);
  for (int i = 0; i < *count; ++i, x += 2 * stride, y += 2 * stride) {
    const Element result = operation({x[0], x[stride]}, {y[0], y[stride]});
    y[0] = result.a;
    y[stride] = result.b;
  }
}

// Elements with or without holes between their numbers.
class Buffer {
 public:
  explicit Buffer(int elements) : words_(2 * stride * elements + 1, untouched) {}
  void* data() { return words_.data(); }
  void set(int at, Element value) {
    words_[2 * stride * at] = value.a;
    words_[2 * stride * at + stride] = value.b;
  }
  void fill(int first, int count, const std::function<Element(int)>& value) {
    for (int i = 0; i < count; ++i) set(first + i, value(i));
  }
  bool starts_as(const Buffer& other) const {
    return std::equal(other.words_.begin(), other.words_.end() - 1, words_.begin());
  }
  bool operator==(const Buffer&) const = default;

 private:
  std::vector<unsigned> words_;
};

// What `from` gives `to`, or everyone.
Element given(int from, int to, int index) {
  return {2U * (from * 131 + index) + 3, from * 7919U + to * 104729U + index};
}

// Where each rank's block lies, in elements.
struct Blocks {
  std::vector<int> counts;
  std::vector<int> offsets;
  int total = 0;

  Blocks(int ranks, const std::function<int(int)>& count_of, bool with_gaps) : counts(ranks), offsets(ranks) {
    for (int i = 0; i < ranks; ++i) {
      const int rank = with_gaps ? ranks - 1 - i : i;
      offsets[rank] = total;
      total += (counts[rank] = count_of(rank)) + (with_gaps ? 1 : 0);
    }
  }
};

std::vector<int> times(std::vector<int> values, int factor) {
  for (int& value : values) value *= factor;
  return values;
}

// One call, drawn alike on every rank.
struct Trial {
  MPI_Comm comm;
  int me, p, root, count;
  bool in_place, blocking, uneven;
  MPI_Datatype type;
  int unit;  // of `type` in an element
  MPI_Op op;
  Element (*operation)(Element, Element);
  MPI_Request request = MPI_REQUEST_NULL;

  int count_of(int rank) const { return uneven ? count * ((rank + root) % 3) : count; }
  Element reduced(int ranks, int index) const {
    Element result = given(0, 0, index);
    for (int rank = 1; rank < ranks; ++rank) result = operation(result, given(rank, 0, index));
    return result;
  }
  template <typename Blocking, typename Started, typename... Arguments>
  void call(Blocking now, Started later, Arguments... arguments) {
    if (blocking) {
      now(arguments..., comm);
    } else {
      later(arguments..., comm, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
  }
};

void bcast(Trial& t) {
  Buffer expected(t.count);
  expected.fill(0, t.count, [&](int i) { return given(t.root, 0, i); });
  Buffer data = t.me == t.root ? expected : Buffer(t.count);
  t.call(MPI_Bcast, MPI_Ibcast, data.data(), t.count * t.unit, t.type, t.root);
  CHECK(data == expected);
}

void reduce(Trial& t, const std::string& name) {
  Buffer in(t.count), expected(t.count);
  in.fill(0, t.count, [&](int i) { return given(t.me, 0, i); });
  const int ranks = name == "scan" ? t.me + 1 : name == "exscan" ? t.me : t.p;
  const bool gets_result = name == "reduce" ? t.me == t.root : ranks > 0;
  const bool in_place = t.in_place && (name != "reduce" || gets_result);
  Buffer out = in_place ? in : Buffer(t.count);
  const void* source = in_place ? MPI_IN_PLACE : in.data();
  const int n = t.count * t.unit;
  if (name == "reduce") t.call(MPI_Reduce, MPI_Ireduce, source, out.data(), n, t.type, t.op, t.root);
  if (name == "allreduce") t.call(MPI_Allreduce, MPI_Iallreduce, source, out.data(), n, t.type, t.op);
  if (name == "scan") t.call(MPI_Scan, MPI_Iscan, source, out.data(), n, t.type, t.op);
  if (name == "exscan") t.call(MPI_Exscan, MPI_Iexscan, source, out.data(), n, t.type, t.op);
  expected.fill(0, t.count, [&](int i) { return t.reduced(ranks, i); });
  CHECK(!gets_result || out == expected);
}

void reduce_scatter(Trial& t, bool is_v) {
  const Blocks blocks(t.p, [&](int rank) { return t.count_of(rank); }, false);
  const int mine = blocks.counts[t.me];
  Buffer in(blocks.total), expected(mine);
  in.fill(0, blocks.total, [&](int i) { return given(t.me, 0, i); });
  Buffer out = t.in_place ? in : Buffer(mine);
  const void* source = t.in_place ? MPI_IN_PLACE : in.data();
  const std::vector<int> counts = times(blocks.counts, t.unit);
  if (is_v) t.call(MPI_Reduce_scatter, MPI_Ireduce_scatter, source, out.data(), counts.data(), t.type, t.op);
  if (!is_v) t.call(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, source, out.data(), counts[0], t.type, t.op);
  expected.fill(0, mine, [&](int i) { return t.reduced(t.p, blocks.offsets[t.me] + i); });
  CHECK(t.in_place ? out.starts_as(expected) : out == expected);
}

void gather_or_scatter(Trial& t, const std::string& name, bool is_v) {
  const Blocks blocks(t.p, [&](int rank) { return t.count_of(rank); }, is_v);
  const int mine = blocks.counts[t.me];
  Buffer own(mine), all(blocks.total), out(blocks.total);
  own.fill(0, mine, [&](int i) { return given(t.me, 0, i); });
  for (int r = 0; r < t.p; ++r) all.fill(blocks.offsets[r], blocks.counts[r], [&](int i) { return given(r, 0, i); });
  const std::vector<int> counts = times(blocks.counts, t.unit), offsets = times(blocks.offsets, t.unit);
  const bool has_all = t.me == t.root || name.starts_with("all");
  const bool in_place = t.in_place && has_all;
  const int n = mine * t.unit;
  if (name.starts_with("scatter")) {
    Buffer got(mine);
    void* target = in_place ? MPI_IN_PLACE : got.data();
    if (!is_v) t.call(MPI_Scatter, MPI_Iscatter, all.data(), n, t.type, target, n, t.type, t.root);
    if (is_v)
      t.call(MPI_Scatterv, MPI_Iscatterv, all.data(), counts.data(), offsets.data(), t.type, target, n, t.type, t.root);
    CHECK(in_place || got == own);
    return;
  }
  if (in_place) out.fill(blocks.offsets[t.me], mine, [&](int i) { return given(t.me, 0, i); });
  const void* source = in_place ? MPI_IN_PLACE : own.data();
  const int *c = counts.data(), *o = offsets.data();
  if (name == "gather") t.call(MPI_Gather, MPI_Igather, source, n, t.type, out.data(), n, t.type, t.root);
  if (name == "gatherv") t.call(MPI_Gatherv, MPI_Igatherv, source, n, t.type, out.data(), c, o, t.type, t.root);
  if (name == "allgather") t.call(MPI_Allgather, MPI_Iallgather, source, n, t.type, out.data(), n, t.type);
  if (name == "allgatherv") t.call(MPI_Allgatherv, MPI_Iallgatherv, source, n, t.type, out.data(), c, o, t.type);
  CHECK(!has_all || out == all);
}

void alltoall(Trial& t, const std::string& name, bool is_v) {
  // In place, two ranks must send each other as much.
  const int skew = t.in_place ? 1 : 2;
  const Blocks sent(t.p, [&](int to) { return t.count_of(t.me + skew * to); }, is_v);
  const Blocks got(t.p, [&](int from) { return t.count_of(from + skew * t.me); }, is_v);
  Buffer in(sent.total), expected(got.total);
  for (int r = 0; r < t.p; ++r) {
    in.fill(sent.offsets[r], sent.counts[r], [&](int i) { return given(t.me, r, i); });
    expected.fill(got.offsets[r], got.counts[r], [&](int i) { return given(r, t.me, i); });
  }
  Buffer out = t.in_place ? in : Buffer(got.total);
  const void* source = t.in_place ? MPI_IN_PLACE : in.data();
  const int scale = name == "alltoallw" ? 8 * stride : t.unit;
  const std::vector<int> sc = times(sent.counts, t.unit), so = times(sent.offsets, scale);
  const std::vector<int> rc = times(got.counts, t.unit), ro = times(got.offsets, scale);
  const std::vector<MPI_Datatype> types(t.p, t.type);
  if (name == "alltoall") t.call(MPI_Alltoall, MPI_Ialltoall, source, sc[0], t.type, out.data(), rc[0], t.type);
  if (name == "alltoallv") {
    t.call(MPI_Alltoallv, MPI_Ialltoallv, source, sc.data(), so.data(), t.type, out.data(), rc.data(), ro.data(),
           t.type);
  }
  if (name == "alltoallw") {
    t.call(MPI_Alltoallw, MPI_Ialltoallw, source, sc.data(), so.data(), types.data(), out.data(), rc.data(), ro.data(),
           types.data());
  }
  CHECK(out == expected);
}

// No rank may leave before the last has come.
void barrier(Trial& t) {
  if (t.me == t.root) {
    const timespec pause{0, 1000000};
    nanosleep(&pause, nullptr);
  }
  double last_came = MPI_Wtime();
  t.call(MPI_Barrier, MPI_Ibarrier);
  const double left = MPI_Wtime();
  MPI_Bcast(&last_came, 1, MPI_DOUBLE, t.root, t.comm);
  CHECK(left >= last_came);
}

void run(Trial& t, const std::string& name) {
  const bool is_v = name.ends_with('v') || name.ends_with('w') || name == "reduce_scatter";
  t.uneven = t.uneven && is_v;
  if (name == "barrier") return barrier(t);
  if (name == "bcast") return bcast(t);
  if (name.starts_with("reduce_scatter")) return reduce_scatter(t, is_v);
  if (name.starts_with("alltoall")) return alltoall(t, name, is_v);
  if (name.ends_with("reduce") || name.ends_with("scan")) return reduce(t, name);
  gather_or_scatter(t, name, is_v);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int me = 0, size = 0;
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &size);
  const std::string name = argv[1];
  std::mt19937 random(std::atoi(argv[2]));
  const auto draw = [&](int below) { return static_cast<int>(random() % below); };

  MPI_Datatype contiguous = 0, vector = 0, strided = 0;
  MPI_Type_contiguous(2, MPI_UNSIGNED, &contiguous);
  MPI_Type_vector(2, 1, 2, MPI_UNSIGNED, &vector);
  MPI_Type_create_resized(vector, 0, 4 * sizeof(unsigned), &strided);
  MPI_Type_commit(&contiguous);
  MPI_Type_commit(&strided);
  MPI_Op sum = 0, composition = 0;
  MPI_Op_create(apply<add>, 1, &sum);
  MPI_Op_create(apply<compose>, 0, &composition);

  for (int p = 1; p <= size; ++p) {
    if (argc > 3 && p != std::atoi(argv[3])) continue;
    // Half of the communicators lie on the nodes in no order.
    std::vector<int> order(size);
    std::iota(order.begin(), order.end(), 0);
    if (draw(2) == 0) std::shuffle(order.begin(), order.end(), random);
    MPI_Comm comm = 0;
    MPI_Comm_split(WORLD, order[me] < p ? 0 : MPI_UNDEFINED, order[me], &comm);
    for (const int count : {0, 1, 1 + draw(p), p + draw(p), 1 + draw(8), 100 + draw(100)}) {
      const auto layout = static_cast<Layout>(draw(3));
      const bool is_derived = layout != Layout::predefined;
      const bool commutes = !is_derived || draw(2) == 0;
      stride = layout == Layout::strided ? 2 : 1;
      Trial trial{comm,
                  order[me],
                  p,
                  draw(p),
                  count,
                  draw(2) == 0,
                  draw(3) != 0,
                  draw(3) != 0,
                  !is_derived   ? MPI_UNSIGNED
                  : stride == 1 ? contiguous
                                : strided,
                  is_derived ? 1 : 2,
                  !is_derived ? MPI_SUM
                  : commutes  ? sum
                              : composition,
                  commutes ? add : compose};
      if (comm != MPI_COMM_NULL) run(trial, name);
    }
    if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
  }
  return finish();
}
