#include "onmt/serve/batcher.h"

#include <gmock/gmock.h>

#include <latch>

#include "onmt/models/model_file.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

using ::testing::ElementsAre;

// One worker, which starts once all orders are in, and takes one sentence at a time.
class Batching : public ::testing::Test {
 protected:
  void serve(const std::vector<std::vector<std::string>>& orders) {
    const ModelFile file(source_path("tests/fixtures/model-version1/run_best.safetensors"));
    const Codec codec = Codec::load(file.archive(), "source");
    std::latch all_are_in(1);
    serve::Batcher batcher({.search =
                                [&](Index, RequestFeed& feed) {
                                  all_are_in.wait();
                                  search(feed);
                                },
                            .recover = [this](Index) { events.emplace_back("recover"); }},
                           100, metrics);
    for (const std::vector<std::string>& texts : orders) {
      serve::Order order{.tokens = 1, .caller = std::make_shared<serve::Caller>()};
      for (const std::string& text : texts)
        order.jobs.emplace_back(text, codec, TextJob::Options{.wants_words = true}, 0);
      order.make_reply = [](std::span<const TextJob>) { return serve::HttpReply{}; };
      order.caller->reply = [this](const serve::HttpReply& reply) {
        events.push_back(std::to_string(reply.status));
      };
      batcher.submit(std::move(order));
    }
    all_are_in.count_down();
  }

  void search(RequestFeed& feed) {
    while (const Request* request = feed.next()) {
      if (events.emplace_back(request->sentence.text) == "fail") throw Error("Out of luck.");
      feed.answer(*request, {Translation{}});
    }
  }

  serve::Metrics metrics;
  std::vector<std::string> events;
};

TEST_F(Batching, LetsAShortOrderPassALongOne) {
  serve({{"a", "b", "c"}, {"x"}});
  EXPECT_THAT(events, ElementsAre("a", "x", "200", "b", "c", "200"));
}

TEST_F(Batching, AnswersTheOrdersOfAFailedSearchAndGoesOn) {
  serve({{"fail", "b"}, {"x"}});
  EXPECT_THAT(events, ElementsAre("fail", "500", "recover", "x", "200"));
  EXPECT_EQ(metrics.queued_tokens, 0);
}

}  // namespace
}  // namespace onmt::testing
