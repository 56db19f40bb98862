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

// The jobs of one HTTP request.
struct QueuedRequest {
  std::shared_ptr<Caller> caller;
  std::function<HttpReply(std::span<const TextJob>)> make_reply;  // Called once all are answered.
  std::vector<TextJob> jobs;
  Index tokens = 0;
};

// Continuous batching: feeds the segments of all clients to the workers' running searches. Requests
// take turns, a segment at a time, so a long request does not hold up a short one.
class Batcher {
 public:
  struct Workers {
    Index count = 1;
    std::function<void(Index worker, SegmentFeed&)> search;
    // Called after `search` threw and its requests got an error reply. Must not throw.
    std::function<void(Index worker)> recover;
  };

  Batcher(Workers workers, Index max_queued_tokens, Metrics& metrics);
  // Finishes all requests.
  ~Batcher();

  // Throws an HttpError if the queue is full. Otherwise a client that stays gets a reply.
  void submit(QueuedRequest request);

 private:
  struct Progress;
  class Feed;
  using Requests = std::vector<std::shared_ptr<Progress>>;

  void work(Index worker);
  void stop();
  // These two need the lock. They add finished requests to `ended`.
  void settle(const std::shared_ptr<Progress>& request, Index sentences, Requests& ended);
  void drop_abandoned(Requests& ended);
  void reply_to(const Requests& ended);

  Workers workers_;
  Index max_queued_tokens_;
  Metrics& metrics_;

  std::mutex mutex_;
  std::condition_variable wake_up_;
  std::deque<std::shared_ptr<Progress>> queue_;  // Requests with segments that no worker has taken.
  Index tokens_ = 0;                             // Of all unanswered requests.
  Index sentences_ = 0;                          // Unanswered, whether queued or in a search.
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace onmt::serve
