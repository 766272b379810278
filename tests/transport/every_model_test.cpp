#include <random>

#include "tests/support/paths.hpp"
#include "tests/transport/messages.hpp"

namespace mpiemu::tests {
namespace {

constexpr int ranks = 6;

std::map<std::string, sim::Job> models() {
  const auto on = [](const std::string& platform, const Environment& environment = {}) {
    sim::Job job = with(job_on(platform, ranks, {"nodes=2"}), environment);
    job.machine.ranks_per_node = ranks / 2;
    return job;
  };
  const char* mechanism = "OMPI_MCA_btl_vader_single_copy_mechanism";
  return {{"ucx", on("cluster")},
          {"bgq", on("bgq")},
          {"bgq_with_thread", on("bgq", {{"PAMID_THREAD_MULTIPLE", "1"}})},
          {"generic", on("pamid-generic")},
          {"pe", on("pe")},
          {"pe_with_tokens", on("pe", {{"MP_USE_TOKEN_FLOW_CONTROL", "yes"}, {"MP_BUFFER_MEM", "64K"}})},
          {"cma", on("openmpi-sm")},
          {"xpmem", on("openmpi-sm", {{mechanism, "xpmem"}})},
          {"small_boxes", on("openmpi-sm", {{mechanism, "none"}, {"OMPI_MCA_btl_vader_fbox_size", "256"}})},
          {"textbook", job_on(source_path("tests/workloads/cluster.xml"), ranks)}};
}

class EveryModel : public testing::TestWithParam<std::string> {
 protected:
  const sim::Job job = models().at(GetParam());
};

struct Letter {
  int from;
  int to;
  std::vector<std::uint8_t> text;
  bool synchronous;
  bool packed;
};

std::vector<Letter> random_letters(std::mt19937& random) {
  std::vector<Letter> letters(1500);
  for (Letter& letter : letters) {
    letter = {static_cast<int>(random() % ranks),
              static_cast<int>(random() % ranks),
              {},
              random() % 8 == 0,
              random() % 8 == 0};
    letter.text.assign(random() % (1U << random() % 18), static_cast<std::uint8_t>(random()));
    if (!letter.text.empty()) letter.text.back() = static_cast<std::uint8_t>(random());
  }
  return letters;
}

// A letter's tag is its place in the list, but each is received with any tag, so that overtaking would show.
TEST_P(EveryModel, DeliversRandomTrafficWholeAndInOrder) {
  std::mt19937 random(2026);
  const std::vector<Letter> letters = random_letters(random);
  std::size_t checked = 0;
  run(job, [&](Port& port, int me) {
    std::map<int, std::pair<port::RequestId, std::vector<std::uint8_t>>> incoming;
    std::map<port::RequestId, std::vector<std::uint8_t>> outgoing;
    for (int tag = 0; tag < std::ssize(letters); ++tag) {
      const Letter& letter = letters[tag];
      const Bytes size = std::ssize(letter.text);
      if (letter.from == me) {
        std::vector<std::uint8_t> copy = letter.text;
        const auto mode = letter.synchronous ? port::SendMode::synchronous : port::SendMode::standard;
        const port::RequestId request =
            port.send({{.peer = letter.to, .tag = tag}, copy.data(), size, mode, false, letter.packed});
        outgoing[request] = std::move(copy);
      }
      if (letter.to == me) {
        auto& [request, text] = incoming[tag];
        text.resize(size);
        request = port.receive({{.peer = letter.from, .tag = port::any_tag}, text.data(), size});
      }
      if (random() % 50 == 0) port.sleep(random() % 100 * 1us);
      if (random() % 10 == 0) port.wait({}, port::Need::all, port::WaitMode::poll);
      // A completed send's buffer is the program's again.
      for (auto& [request, text] : outgoing) {
        if (!text.empty() && port.is_complete(request)) text.back() = text.front() = 0;
      }
    }
    for (const auto& [tag, received] : incoming) {
      ASSERT_EQ(finish(port, received.first).tag, tag);
      ASSERT_TRUE(received.second == letters[tag].text);
      ++checked;
    }
    for (const auto& sent : outgoing) finish(port, sent.first);
  });
  EXPECT_EQ(checked, letters.size());
}

TEST_P(EveryModel, ExplainsStepsThatAddUpToWhatARunMeasures) {
  for (const int to : {1, ranks - 1}) {
    for (const Bytes bytes : {0, 1000, 8192, 200'000}) {
      Time measured{};
      run(job, [&](Port& port, int me) {
        if (me == 0) port.sleep(1ms);
        if (me == 0) send(port, to, bytes);
        if (me == to) receive(port, 0, bytes);
        if (me == to) measured = port.now() - 1ms;
      });
      Time sum{};
      for (const auto& step : study::explain(job, {0, to, bytes, Mode::send, true}).steps) sum += step.end - step.start;
      EXPECT_EQ(sum, measured) << bytes << " bytes to rank " << to;
    }
  }
}

std::vector<std::string> model_names() {
  std::vector<std::string> names;
  for (const auto& model : models()) names.push_back(model.first);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Models, EveryModel, testing::ValuesIn(model_names()),
                         [](const auto& each) { return each.param; });

// From when the receive is posted, a millisecond after the send began.
Time late_receive(const sim::Job& job, Bytes bytes, bool receiver_polled) {
  Time taken{};
  run(job, [&](Port& port, int me) {
    if (me == 0) return send(port, 1, bytes);
    port.sleep(1ms);
    if (receiver_polled) port.ask(port::Probe{{}, port::WaitMode::block, false});
    const Time start = port.now();
    receive(port, 0, bytes);
    taken = port.now() - start;
  });
  return taken;
}

TEST(Costs, AnUnexpectedMessageIsCopiedOnceMore) {
  EXPECT_EQ(late_receive(spread_on("bgq", 2), 4000, true), 200ns + 4000 / Rate{4e9});
}

TEST(Costs, NonContiguousDataIsPackedAndUnpacked) {
  const auto time_if = [](bool packed) {
    return run(spread_on("bgq", 2),
               [&](Port& port, int me) {
                 finish(port, me == 0 ? port.send({{.peer = 1}, nullptr, 1000, {}, true, packed})
                                      : port.receive({{}, nullptr, 1000, packed}));
               })
        .predicted;
  };
  EXPECT_EQ(time_if(true) - time_if(false), 2 * (1000 / Rate{1e9}));
}

}  // namespace
}  // namespace mpiemu::tests
