#include "trace/text/actions.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace mpiemu::trace {
namespace {

// By SimGrid's number for a datatype.
constexpr std::array<Bytes, 60> type_sizes = {
    8,  4,  1,  2,  8,  4,  1,  8,  1, 1,  2,  4,  8, 8, 16, 4, 1,  // from MPI_DOUBLE to MPI_C_BOOL
    1,  2,  4,  8,  1,  2,  4,  8,  8, 16, 32, 8,  8,               // from MPI_INT8_T to MPI_OFFSET
    8,  12, 12, 6,  8,  8,  16, 16,                                 // the pairs
    4,  4,  8,  16, 8,  16, 32, 1,  2, 4,  8,  16,                  // from MPI_REAL to MPI_INTEGER16
    20, 1,  8,  16, 32, 0,  0,  1,  8, 8};

// What follows each collective's name. i and o are a count of input and output, I and O one for each rank, r is the
// root, t and u are the two datatypes, f the flops of its arithmetic, and _ is of no use here. From "|" on they may be
// missing.
const std::map<std::string, std::pair<Collective, std::string_view>> collectives = {
    {"barrier", {Collective::barrier, ""}},
    {"bcast", {Collective::bcast, "i|rt"}},
    {"reduce", {Collective::reduce, "if|rt"}},
    {"allreduce", {Collective::allreduce, "if|t"}},
    {"scan", {Collective::scan, "if|t"}},
    {"exscan", {Collective::exscan, "if|t"}},
    {"alltoall", {Collective::alltoall, "io|tu"}},
    {"allgather", {Collective::allgather, "io|tu"}},
    {"gather", {Collective::gather, "i_|rt_"}},
    {"scatter", {Collective::scatter, "_i|r_t"}},
    {"alltoallv", {Collective::alltoallv, "_I_O|tu"}},
    {"allgatherv", {Collective::allgatherv, "iO|tu"}},
    {"gatherv", {Collective::gatherv, "iO|rtu"}},
    {"scatterv", {Collective::scatterv, "Io|rtu"}},
    {"reducescatter", {Collective::reduce_scatter, "If|t"}}};

}  // namespace

std::vector<std::string> fields_of(const std::string& line) {
  std::vector<std::string> words = words_of(line.starts_with("\xEF\xBB\xBF") ? line.substr(3) : line);
  if (!words.empty() && words.front().starts_with('#')) words.clear();
  return words;
}

void ActionReader::read(const std::vector<std::string>& fields, Call& call) {
  words_ = &fields;
  at_ = 0;
  if (!fields.empty() && count() == rank_) read_action(call);
}

const std::string& ActionReader::word() {
  if (at_ == words_->size()) throw Error("the action lacks a value");
  return (*words_)[at_++];
}

double ActionReader::number(double least) {
  const std::string& text = word();
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ptr != text.data() + text.size() ||
      !(value >= least && value < 1e18)) {
    throw Error("expected a number, not '{}'", text);
  }
  return value;
}

Time ActionReader::time_of_flops() { return from_seconds(std::min(number() / trace_.flops, 1e6)); }

int ActionReader::peer(double least) {
  const double rank = number(least);
  if (rank >= trace_.ranks) throw Error("there is no rank {} among {}", rank, trace_.ranks);
  return static_cast<int>(rank);
}

int ActionReader::tag() { return static_cast<int>(std::min<double>(number(-1000), INT32_MAX)); }

// Without one, SimGrid takes bytes, or doubles if "init" had a value.
Bytes ActionReader::type_size() {
  if (at_ == words_->size()) return default_type_size_;
  const double type = number(-1);
  if (type >= type_sizes.size()) throw Error("SimGrid has no datatype {}", type);
  if (type >= 0) return type_sizes[static_cast<std::size_t>(type)];
  trace_.notes.insert(
      "the trace has lost the sizes of derived datatypes, so each element counts as 1 byte and the time is too low");
  return 1;
}

void ActionReader::read_action(Call& call) {
  const std::string action = boost::to_lower_copy(word());
  if (action == "compute") {
    call.compute += time_of_flops();
    return;
  }
  std::string name = "MPI_" + action;
  name[4] = static_cast<char>(std::toupper(name[4]));
  if (action == "init" || action == "finalize") {
    is_running_ = action == "init";
    if (is_running_ && at_ < words_->size()) default_type_size_ = 8;
    if (!is_running_) read_wait(true, call);
  } else if (action == "sleep") {
    name = action;
    call.duration = from_seconds(std::min(number(), 1e6));
  } else if (action == "send" || action == "isend" || action == "recv" || action == "irecv" || action == "ssend" ||
             action == "issend" || action == "bsend") {
    read_message(action, call);
  } else if (action == "sendrecv") {
    const Count sent = count();
    const int to = peer();
    const Count received = count();
    const int from = peer(-1000);
    call.actions = {{.kind = Action::Kind::send, .peer = to, .bytes = sent * type_size()},
                    {.kind = Action::Kind::receive, .peer = from, .bytes = received * type_size()}};
  } else if (action == "wait" || action == "waitall") {
    read_wait(action == "waitall", call);
  } else if (collectives.contains(action)) {
    read_collective(collectives.at(action).first, collectives.at(action).second, call);
    if (action == "reducescatter") name = "MPI_Reduce_scatter";
  } else if (action == "comm_size" || action == "comm_dup" || action == "comm_split" || action == "location") {
    return;
  } else if (!action.starts_with("test")) {
    throw Error("unknown action '{}'", action);
  }
  call.name = trace_.name(name);
}

void ActionReader::read_message(const std::string& name, Call& call) {
  const bool sends = name.ends_with("send");
  Action action{
      .kind = sends ? Action::Kind::send : Action::Kind::receive, .peer = peer(sends ? 0 : -1000), .tag = tag()};
  // A receive of less than nothing takes whatever comes.
  const double elements = number(sends ? 0 : -1);
  const auto size = static_cast<double>(type_size());
  action.bytes = elements < 0 ? Bytes{1} << 48 : static_cast<Bytes>(std::min(std::trunc(elements) * size, 1e18));
  if (name.starts_with('i')) {
    action.request = requests_++;
    open_.push_back(action);
  }
  call.actions.push_back(action);
}

// "wait" names a request by its sender, its receiver and its tag.
void ActionReader::read_wait(bool all, Call& call) {
  const bool is_named = !all && at_ < words_->size();
  const std::array<int, 3> named = is_named ? std::array{peer(-1000), peer(-1000), tag()} : std::array<int, 3>{};
  for (auto open = open_.begin(); open != open_.end() && (all || call.actions.empty());) {
    const bool sends = open->kind == Action::Kind::send;
    if (is_named && named != std::array{sends ? rank_ : open->peer, sends ? open->peer : rank_, open->tag}) {
      ++open;
      continue;
    }
    call.actions.push_back({.kind = Action::Kind::finish, .request = open->request});
    open = open_.erase(open);
  }
}

void ActionReader::read_collective(Collective collective, std::string_view fields, Call& call) {
  Action action{.kind = Action::Kind::collective,
                .collective = collective,
                .input = {default_type_size_},
                .output = {default_type_size_}};
  // An allgatherv may end with its displacements, and have them in place of its datatypes.
  const std::size_t beyond_counts = words_->size() - std::min<std::size_t>(words_->size(), 3 + trace_.ranks);
  if (collective == Collective::allgatherv && beyond_counts > 2 && std::cmp_equal(beyond_counts, trace_.ranks))
    fields = "iO";
  bool is_optional = false;
  for (const char field : fields) {
    is_optional |= field == '|';
    if (field == '|' || (is_optional && at_ == words_->size())) continue;
    Action::Side& side = field == 'i' || field == 'I' || field == 't' ? action.input : action.output;
    if (field == '_') word();
    if (field == 'f') call.arithmetic = time_of_flops();
    if (field == 'r') action.peer = peer();
    if (field == 't' || field == 'u') side.element_size = type_size();
    for (int left = field == 'I' || field == 'O'   ? trace_.ranks
                    : field == 'i' || field == 'o' ? 1
                                                   : 0;
         left > 0; --left)
      side.counts.push_back(count());
  }
  if (at_ < words_->size() && collective != Collective::allgatherv)
    throw Error("the action has more values than it takes");
  if (action.input.counts.empty()) action.input.counts = {0};
  if (action.output.counts.empty())
    action.output = {action.input.element_size, {action.input.counts[action.input.counts.size() == 1 ? 0 : rank_]}};
  call.actions.push_back(action);
}

}  // namespace mpiemu::trace
