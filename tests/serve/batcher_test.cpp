#include "onmt/serve/batcher.h"

#include <gmock/gmock.h>

#include <latch>

#include "onmt/models/model_file.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

using ::testing::ElementsAre;

// One worker, which starts once all requests are in, and takes one sentence at a time.
class Batching : public ::testing::Test {
 protected:
  void serve(const std::vector<std::vector<std::string>>& requests) {
    const ModelFile file(source_path("tests/fixtures/model-version1/run_best.safetensors"));
    const Codec codec = Codec::load(file.archive(), "source");
    std::latch all_are_in(1);
    serve::Batcher batcher({.search =
                                [&](Index, SegmentFeed& feed) {
                                  all_are_in.wait();
                                  search(feed);
                                },
                            .recover = [this](Index) { events.emplace_back("recover"); }},
                           100, metrics);
    for (const std::vector<std::string>& texts : requests) {
      serve::QueuedRequest request{.caller = std::make_shared<serve::Caller>(), .tokens = 1};
      for (const std::string& text : texts)
        request.jobs.emplace_back(text, codec, JobOptions{.wants_words = true}, 0);
      request.costs.resize(texts.size());
      request.make_reply = [](std::span<const TextJob>) { return serve::HttpReply{}; };
      request.caller->reply = [this](const serve::HttpReply& reply) {
        events.push_back(std::to_string(reply.status));
      };
      batcher.submit(std::move(request));
    }
    all_are_in.count_down();
  }

  void search(SegmentFeed& feed) {
    while (Segment* segment = feed.next()) {
      if (events.emplace_back(segment->sentence.text) == "fail") throw Error("Out of luck.");
      feed.answer(*segment, {Translation{}});
    }
  }

  serve::Metrics metrics;
  std::vector<std::string> events;
};

TEST_F(Batching, LetsAShortRequestPassALongOne) {
  serve({{"a", "b", "c"}, {"x"}});
  EXPECT_THAT(events, ElementsAre("a", "x", "200", "b", "c", "200"));
}

TEST_F(Batching, AnswersTheRequestsOfAFailedSearchAndGoesOn) {
  serve({{"fail", "b"}, {"x"}});
  EXPECT_THAT(events, ElementsAre("fail", "500", "recover", "x", "200"));
  EXPECT_EQ(metrics.queued_tokens, 0);
}

// Each text of `sizes` costs that many tokens, and as many rows. From 100 on it is costly.
serve::QueuedRequest request_of(const std::vector<Index>& sizes, const Codec& codec) {
  serve::QueuedRequest request{.caller = std::make_shared<serve::Caller>()};
  for (const Index size : sizes) {
    request.jobs.emplace_back(std::to_string(size), codec, JobOptions{.wants_words = true}, 0);
    request.costs.push_back({size, size, size >= 100});
    request.tokens += size;
  }
  request.make_reply = [](std::span<const TextJob>) { return serve::HttpReply{}; };
  request.caller->reply = [](const serve::HttpReply&) {};
  return request;
}

TEST_F(Batching, KeepsRoomForOrdinaryWorkInTheBatchAndInTheQueue) {
  const Codec codec(Vocabulary({"a"}));
  std::latch all_are_in(1);
  const auto search_in_batches = [&](Index, SegmentFeed& feed) {
    all_are_in.wait();
    std::vector<Segment*> batch;
    events.emplace_back();
    while (Segment* segment = feed.next())
      events.back() += batch.emplace_back(segment)->sentence.text + " ";
    for (Segment* segment : batch) feed.answer(*segment, {Translation{}});
  };
  {
    serve::Batcher batcher({.search = search_in_batches, .batch_rows = 500}, 1000, metrics);
    batcher.submit(request_of({100, 110, 120, 300, 1}, codec));
    EXPECT_THROW(batcher.submit(request_of({300}, codec)), serve::HttpError);
    batcher.submit(request_of({2, 3}, codec));
    all_are_in.count_down();
  }
  EXPECT_THAT(events, ElementsAre("100 2 110 3 1 ", "120 ", "300 "));
  EXPECT_EQ(metrics.queued_tokens, 0);
}

}  // namespace
}  // namespace onmt::testing
