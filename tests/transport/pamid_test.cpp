#include "tests/transport/messages.hpp"

namespace mpiemu::tests {
namespace {

const sim::Job bgq = spread_on("bgq", 2);
const sim::Job pe = spread_on("pe", 2);

TEST(Pamid, EachBuildSwitchesAtItsHeadersLimits) {
  EXPECT_EQ(boundary(bgq, 112), "immediate | eager");
  EXPECT_EQ(boundary(bgq, 4096), "eager | rendezvous");
  EXPECT_EQ(boundary(job_on("bgq", 2), 4096), "eager | rendezvous");
  EXPECT_EQ(boundary(pe, 232), "immediate | eager");
  EXPECT_EQ(boundary(pe, 65535), "eager | rendezvous");
  EXPECT_EQ(boundary(job_on("pe", 2), 1048575), "eager | rendezvous");
  EXPECT_EQ(boundary(spread_on("pamid-generic", 2), 2048), "eager | rendezvous");
  EXPECT_EQ(boundary(job_on("pamid-generic", 2), 2048), "eager | rendezvous");
}

TEST(Pamid, SendsThesePackets) {
  EXPECT_THAT(packets_of(bgq, 100), ElementsAre("> header and data 116"));
  EXPECT_THAT(packets_of(bgq, 4096), ElementsAre("> header and data 4112"));
  EXPECT_THAT(packets_of(bgq, 4097), ElementsAre("> envelope 40", "< get request 0", "> data 4097", "< ack 16"));
  EXPECT_THAT(packets_of(bgq, 112, Mode::ssend), ElementsAre("> header and data 128", "< sync ack 16"));
  EXPECT_THAT(packets_of(bgq, 113, Mode::ssend),
              ElementsAre("> envelope 40", "< sync ack 16", "< get request 0", "> data 113", "< ack 16"));
  EXPECT_THAT(packets_of(with(bgq, {{"PAMID_PT2PT_LIMITS", "0::0"}}), 0), ElementsAre("> envelope 40", "< ack 16"));
}

TEST(Pamid, VariablesMoveTheLimits) {
  EXPECT_EQ(boundary(with(bgq, {{"PAMID_EAGER", "8K"}}), 8191), "eager | rendezvous");
  EXPECT_EQ(boundary(with(job_on("bgq", 2), {{"PAMID_EAGER", "8K"}}), 4096), "eager | rendezvous");
  EXPECT_EQ(boundary(with(job_on("bgq", 2), {{"PAMID_EAGER_LOCAL", "1000"}}), 999), "eager | rendezvous");
  EXPECT_EQ(boundary(with(bgq, {{"PAMID_SHORT", "64"}}), 63), "immediate | eager");
  EXPECT_EQ(boundary(with(bgq, {{"PAMID_SHORT", "1M"}}), 112), "immediate | eager");
  EXPECT_EQ(boundary(with(bgq, {{"PAMID_EAGER", "0"}}), 112), "immediate | rendezvous");
  EXPECT_EQ(boundary(with(pe, {{"MP_EAGER_LIMIT", "32768"}}), 32767), "eager | rendezvous");
  EXPECT_EQ(boundary(with(pe, {{"PAMID_EAGER", "1K"}}), 65535), "eager | rendezvous");
}

TEST(Pamid, OnlyBlueGeneLooksAtTheInternalSlots) {
  const Environment table = {{"PAMID_PT2PT_LIMITS", "8K::64::2K"}, {"PAMID_EAGER", "1M"}};
  EXPECT_EQ(boundary(with(bgq, table), 63), "immediate | eager");
  EXPECT_EQ(boundary(with(bgq, table), 8191, Mode::isend), "eager | rendezvous");
  EXPECT_EQ(boundary(with(bgq, table), 2047, Mode::collective), "eager | rendezvous");
  EXPECT_EQ(boundary(with(spread_on("pamid-generic", 2), table), 8191, Mode::collective), "eager | rendezvous");
}

TEST(Pamid, InternalEagerIsOffFrom524288Ranks) {
  EXPECT_EQ(protocol_of(job_on("bgq", 524287), 0, Mode::collective), "immediate");
  EXPECT_EQ(protocol_of(job_on("bgq", 524288), 0, Mode::collective), "rendezvous");
  EXPECT_EQ(protocol_of(job_on("bgq", 524288), 0, Mode::isend), "immediate");
  const Environment refilled = {{"PAMID_DISABLE_INTERNAL_EAGER_TASK_LIMIT", "2"}, {"PAMID_EAGER", "1K"}};
  EXPECT_EQ(protocol_of(with(bgq, refilled), 8, Mode::collective), "eager");
}

// 64 KiB for 2 ranks with an eager limit of 4 KiB make 8 tokens.
const sim::Job with_tokens =
    with(pe, {{"MP_USE_TOKEN_FLOW_CONTROL", "yes"}, {"MP_EAGER_LIMIT", "4K"}, {"MP_BUFFER_MEM", "64K"}});

TEST(Tokens, MakeTheLimitInclusiveAndShrinkItToFitTheMemory) {
  EXPECT_EQ(boundary(with_tokens, 4096), "eager | rendezvous");
  EXPECT_EQ(boundary(with(pe, {{"MP_USE_TOKEN_FLOW_CONTROL", "yes"}, {"MP_BUFFER_MEM", "8K"}}), 2048),
            "eager | rendezvous");
}

TEST(Tokens, RunOutWhileTheReceiverIsAway) {
  EXPECT_EQ(sends_before_blocking(with_tokens, 1000, 0), 8);
  EXPECT_EQ(sends_before_blocking(with_tokens, 0, 0), 200);
  EXPECT_EQ(sends_before_blocking(pe, 1000, 0), 200);
}

TEST(Tokens, ComeBackInAPacketOnceHalfAreOwed) {
  const auto starved_after = [](int matched) {
    const observe::Result result = run(with_tokens, [&](Port& port, int me) {
      std::vector<port::RequestId> requests;
      for (int i = 0; i < matched; ++i) me == 0 ? send(port, 1, 1000) : receive(port, 0, 1000);
      port.sleep(me == 0 ? 1ms : 1s);
      port.wait({}, port::Need::all, port::WaitMode::poll);
      requests.reserve(8);
      for (int i = 0; i < 8; ++i)
        requests.push_back(me == 0 ? start_send(port, 1, 1000) : start_receive(port, 0, 1000));
      port.wait(requests, port::Need::all, port::WaitMode::block);
    });
    return messages_by(result, "pamid rendezvous without a token");
  };
  EXPECT_EQ(starved_after(3), 3);
  EXPECT_EQ(starved_after(4), 0);
}

TEST(Tokens, RideOnReplies) {
  // Three are too few for a packet of their own.
  EXPECT_EQ(sends_before_blocking(with_tokens, 1000, 3), 5);
  int returned = 0;
  run(with_tokens, [&](Port& port, int me) {
    for (int i = 0; i < 3; ++i) me == 0 ? send(port, 1, 1000) : receive(port, 0, 1000);
    me == 0 ? receive(port, 1, 0) : send(port, 0, 0);
    if (me == 1) port.sleep(1s);
    for (int i = 0; i < 20; ++i) {
      me == 0 ? send(port, 1, 1000) : receive(port, 0, 1000);
      if (me == 0 && port.now() < 1s) ++returned;
    }
  });
  EXPECT_EQ(returned, 8);
}

TEST(Pamid, ATransferOverlapsComputingOnlyWithAsynchronousProgress) {
  const auto time_with = [](const Environment& environment) {
    return run(with(bgq, environment),
               [](Port& port, int me) {
                 const port::RequestId request =
                     me == 0 ? start_send(port, 1, 1'800'000) : start_receive(port, 0, 1'800'000);
                 port.sleep(2ms);
                 finish(port, request);
               })
        .predicted;
  };
  EXPECT_NEAR(to_seconds(time_with({})), 3e-3, 2e-5);
  EXPECT_NEAR(to_seconds(time_with({{"PAMID_THREAD_MULTIPLE", "1"}})), 2e-3, 2e-5);
}

TEST(Pamid, MalformedAndContradictorySettingsAreNamed) {
  const auto complaint = [](const sim::Job& job) { return error_of([&] { protocol_of(job, 8); }); };
  EXPECT_THAT(complaint(with(bgq, {{"PAMID_EAGER", "lots"}})), AllOf(HasSubstr("PAMID_EAGER"), HasSubstr("'lots'")));
  EXPECT_THAT(complaint(with(bgq, {{"PAMID_PT2PT_LIMITS", "1:2:3:4:5:6:7:8:9"}})), HasSubstr("PAMID_PT2PT_LIMITS"));
  EXPECT_THAT(complaint(with(pe, {{"MP_BUFFER_MEM", "1M,2M,3M"}})), HasSubstr("MP_BUFFER_MEM"));
  EXPECT_THAT(complaint(job_on("bgq", 2, {"protocols.pamid.short_limit=500"})),
              AllOf(HasSubstr("protocols.pamid.short_limit"), HasSubstr("immediate_max")));
  EXPECT_THAT(complaint(job_on("bgq", 2, {"protocols.pamid.eager_limt=5"})), HasSubstr("did you mean 'eager_limit'"));
}

}  // namespace
}  // namespace mpiemu::tests
