#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "onmt/serve/http.h"
#include "onmt/serve/metrics.h"
#include "onmt/translate/text_job.h"
#include "onmt/translate/translator.h"

namespace onmt::serve {

struct SegmentCost {
  Index tokens = 1;  // The work of its search, in tokens of an ordinary sentence.
  Index rows = 1;    // The hypotheses that it adds to each step of a batch.
  bool is_costly = false;
};

// The jobs of one HTTP request.
struct QueuedRequest {
  std::shared_ptr<Caller> caller;
  std::function<HttpReply(std::span<const TextJob>)> make_reply;  // Called once all are answered.
  std::vector<TextJob> jobs;
  std::vector<SegmentCost> costs;  // For each unanswered segment.
  Index tokens = 0;                // What the request takes of the queue.
};

// Continuous batching: feeds the segments of all clients to the workers' running searches. Requests
// take turns, a segment at a time, so a long request does not hold up a short one. Costly
// segments may fill only a part of a batch, and long requests only a part of the queue.
class Batcher {
 public:
  struct Workers {
    Index count = 1;
    std::function<void(Index worker, SegmentFeed&)> search;
    // Called after `search` threw and its requests got an error reply. Must not throw.
    std::function<void(Index worker)> recover;
    Index batch_rows = 1;  // The hypotheses in a full batch of ordinary segments.
  };

  Batcher(Workers workers, Index max_queued_tokens, Metrics& metrics);
  // Finishes all requests.
  ~Batcher();

  // Throws an HttpError if the queue is full. Otherwise a client that stays gets a reply.
  void submit(QueuedRequest request);

 private:
  struct Progress;
  class Feed;
  using Queue = std::deque<std::shared_ptr<Progress>>;
  using Requests = std::vector<std::shared_ptr<Progress>>;

  void work(Index worker);
  void stop();
  // These four need the lock. Finished requests go to `ended`, or to the reply thread if they are
  // long.
  bool has_room_for(const Progress& request) const;
  void settle(const std::shared_ptr<Progress>& request, Index sentences, Requests& ended);
  void drop_abandoned(Requests& ended);
  void release(const Progress& request);
  HttpReply reply_for(const Progress& request);
  void reply_to(const Requests& ended);
  void write_long_replies(const std::stop_token& stop);

  Workers workers_;
  Index max_queued_tokens_;
  Metrics& metrics_;

  std::mutex mutex_;
  std::condition_variable wake_up_;
  Queue queue_;            // Requests with segments that no worker has taken.
  Index tokens_ = 0;       // Of all unanswered requests.
  Index long_tokens_ = 0;  // Of the long ones among them.
  Index sentences_ = 0;    // Unanswered, whether queued or in a search.
  bool is_closing_ = false;
  std::vector<std::thread> threads_;

  std::condition_variable_any has_long_reply_;
  Queue long_replies_;
  std::jthread reply_thread_;
};

}  // namespace onmt::serve
