#include "onmt/serve/batcher.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "onmt/base/log.h"
#include "onmt/base/stopwatch.h"

namespace onmt::serve {

struct Batcher::Progress : QueuedRequest {
  explicit Progress(QueuedRequest request) : QueuedRequest(std::move(request)) {
    for (TextJob& job : jobs) std::ranges::copy(job.unanswered(), std::back_inserter(waiting));
    unanswered = std::ssize(waiting);
  }

  bool is_abandoned() const { return has_failed || caller->has_left; }

  std::deque<Segment*> waiting;
  Index unanswered = 0;
  std::atomic<bool> has_failed = false;
  Stopwatch age;
};

// Gives one worker its share of the queue.
class Batcher::Feed final : public SegmentFeed {
 public:
  explicit Feed(Batcher& batcher) : batcher_(batcher) {}

  Segment* next() override {
    const std::lock_guard lock(batcher_.mutex_);
    // Without a share, the first worker to wake would fill its batch and leave the others idle.
    const Index share = ceil_div(batcher_.sentences_, batcher_.workers_.count);
    const Index room = batcher_.queue_.empty() ? 0 : share - std::ssize(held_);
    is_taking_ = room > 0 && (is_taking_ || is_worth_a_group(room));
    if (!is_taking_) return nullptr;
    steps_waited_ = 0;
    const std::shared_ptr<Progress> request = std::move(batcher_.queue_.front());
    batcher_.queue_.pop_front();
    Segment* segment = request->waiting.front();
    request->waiting.pop_front();
    if (!request->waiting.empty()) batcher_.queue_.push_back(request);
    held_.emplace(segment, request);
    return segment;
  }

  void answer(Segment& segment, std::vector<Translation> n_best) override {
    const std::shared_ptr<Progress> request = std::move(held_.extract(&segment).mapped());
    if (!n_best.empty()) {
      ++batcher_.metrics_.sentences;
      batcher_.metrics_.target_tokens += n_best[0].tokens;
    }
    Requests ended;
    {
      const std::lock_guard lock(batcher_.mutex_);
      segment.translations = std::move(n_best);
      batcher_.settle(request, 1, ended);
      if (request->is_abandoned()) batcher_.drop_abandoned(ended);
    }
    batcher_.reply_to(ended);
  }

  bool is_cancelled(const Segment& segment) const override {
    return held_.find(&segment)->second->is_abandoned();
  }

  void fail_all() {
    while (!held_.empty()) {
      held_.begin()->second->has_failed = true;
      answer(*held_.begin()->first, {});
    }
  }

 private:
  // Encoding one sentence reads all of the encoder's weights, as encoding several does. So a busy
  // worker, which asks once per step, waits a few steps for more segments to arrive.
  bool is_worth_a_group(Index room) {
    constexpr Index kHeldPerNewSegment = 3, kMaxStepsWaited = 6;
    return room * kHeldPerNewSegment >= std::ssize(held_) || ++steps_waited_ > kMaxStepsWaited;
  }

  Batcher& batcher_;
  bool is_taking_ = false;
  Index steps_waited_ = 0;
  std::map<Segment*, std::shared_ptr<Progress>, std::less<>> held_;  // The segments in its search.
};

Batcher::Batcher(Workers workers, Index max_queued_tokens, Metrics& metrics)
    : workers_(std::move(workers)), max_queued_tokens_(max_queued_tokens), metrics_(metrics) {
  try {
    for (Index worker = 0; worker < workers_.count; ++worker)
      threads_.emplace_back(&Batcher::work, this, worker);
  } catch (...) {
    stop();
    throw;
  }
}

Batcher::~Batcher() { stop(); }

void Batcher::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  wake_up_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Batcher::submit(QueuedRequest request) {
  const auto progress = std::make_shared<Progress>(std::move(request));
  if (progress->waiting.empty()) return reply_to({progress});
  Requests ended;
  std::unique_lock lock(mutex_);
  const auto fits = [&] { return tokens_ + progress->tokens <= max_queued_tokens_; };
  if (!fits()) drop_abandoned(ended);
  const bool is_accepted = fits();
  if (is_accepted) {
    queue_.push_back(progress);
    tokens_ += progress->tokens;
    sentences_ += progress->unanswered;
    metrics_.queued_tokens += progress->tokens;
  }
  lock.unlock();
  reply_to(ended);
  if (!is_accepted)
    throw HttpError(503, "The queue is full, by -max_queued_tokens. Try again shortly.");
  wake_up_.notify_all();
}

void Batcher::work(Index worker) {
  for (Feed feed(*this);;) {
    {
      std::unique_lock lock(mutex_);
      wake_up_.wait(lock, [this] { return is_closing_ || !queue_.empty(); });
      if (queue_.empty()) return;
    }
    try {
      workers_.search(worker, feed);
    } catch (const std::exception& error) {
      ++metrics_.search_failures;
      log::write(log::Level::error, fmt::format("A batch failed: {}", error.what()));
      feed.fail_all();
      workers_.recover(worker);
    }
  }
}

void Batcher::settle(const std::shared_ptr<Progress>& request, Index sentences, Requests& ended) {
  sentences_ -= sentences;
  request->unanswered -= sentences;
  if (request->unanswered > 0) return;
  tokens_ -= request->tokens;
  metrics_.queued_tokens -= request->tokens;
  ended.push_back(request);
}

void Batcher::drop_abandoned(Requests& ended) {
  std::erase_if(queue_, [&](const std::shared_ptr<Progress>& request) {
    if (!request->is_abandoned()) return false;
    settle(request, std::ssize(request->waiting), ended);
    return true;
  });
}

void Batcher::reply_to(const Requests& ended) {
  const auto reply_for = [this](const Progress& request) {
    try {
      if (!request.has_failed) {
        metrics_.count_translation(request.age.seconds());
        return request.make_reply(request.jobs);
      }
    } catch (const std::exception& error) {
      log::write(log::Level::error, fmt::format("A reply failed: {}", error.what()));
    }
    return error_reply(500, "The translation failed. The server's log says why.");
  };
  for (const std::shared_ptr<Progress>& request : ended) {
    if (request->caller->has_left)
      ++metrics_.cancelled_requests;
    else
      request->caller->reply(reply_for(*request));
  }
}

}  // namespace onmt::serve
