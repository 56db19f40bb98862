#include "onmt/serve/batcher.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "onmt/base/log.h"
#include "onmt/base/stopwatch.h"

namespace onmt::serve {

constexpr Index kLongRequest = 256;  // In tokens of cost.

struct Batcher::Progress : QueuedRequest {
  struct Waiting {
    Segment* segment;
    SegmentCost cost;
  };

  explicit Progress(QueuedRequest request) : QueuedRequest(std::move(request)) {
    for (TextJob& job : jobs)
      for (Segment* segment : job.unanswered()) {
        const SegmentCost cost = costs.at(unanswered++);
        (cost.is_costly ? costly : ordinary).push_back({segment, cost});
      }
  }

  bool is_long() const { return tokens > kLongRequest; }
  Index waiting() const { return std::ssize(ordinary) + std::ssize(costly); }
  bool is_abandoned() const { return has_failed || caller->has_left; }

  std::deque<Waiting> ordinary;
  std::deque<Waiting> costly;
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

    // The first request with a costly segment keeps its turn, so that smaller ones cannot pass it
    // for ever.
    bool admits_costly = true;
    for (auto turn = batcher_.queue_.begin(); turn != batcher_.queue_.end(); ++turn) {
      Progress& request = **turn;
      if (admits_costly && !request.costly.empty()) {
        if (has_room_for_costly(request.costly[0].cost)) return take(turn, request.costly);
        admits_costly = false;
      }
      if (!request.ordinary.empty()) return take(turn, request.ordinary);
    }
    is_taking_ = false;
    return nullptr;
  }

  void answer(Segment& segment, std::vector<Translation> n_best) override {
    const auto [request, costly_rows] = std::move(held_.extract(&segment).mapped());
    costly_rows_ -= costly_rows;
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
    return held_.find(&segment)->second.request->is_abandoned();
  }

  void fail_all() {
    while (!held_.empty()) {
      held_.begin()->second.request->has_failed = true;
      answer(*held_.begin()->first, {});
    }
  }

 private:
  struct Held {
    std::shared_ptr<Progress> request;
    Index costly_rows;
  };

  bool has_room_for_costly(SegmentCost cost) const {
    return costly_rows_ == 0 || 2 * (costly_rows_ + cost.rows) <= batcher_.workers_.batch_rows;
  }

  // Takes the first segment of `list`, and sends its request to the back of the queue.
  Segment* take(const Queue::iterator& turn, std::deque<Progress::Waiting>& list) {
    const std::shared_ptr<Progress> request = std::move(*turn);
    batcher_.queue_.erase(turn);
    const auto [segment, cost] = list.front();
    list.pop_front();
    if (request->waiting() > 0) batcher_.queue_.push_back(request);
    const Index costly_rows = &list == &request->costly ? cost.rows : 0;
    costly_rows_ += costly_rows;
    held_.emplace(segment, Held{request, costly_rows});
    return segment;
  }

  // Encoding one sentence reads all of the encoder's weights, as encoding several does. So a busy
  // worker, which asks once per step, waits a few steps for more segments to arrive.
  bool is_worth_a_group(Index room) {
    constexpr Index kHeldPerNewSegment = 3, kMaxStepsWaited = 6;
    return room * kHeldPerNewSegment >= std::ssize(held_) || ++steps_waited_ > kMaxStepsWaited;
  }

  Batcher& batcher_;
  bool is_taking_ = false;
  Index steps_waited_ = 0;
  Index costly_rows_ = 0;
  std::map<Segment*, Held, std::less<>> held_;  // The segments in its search.
};

Batcher::Batcher(Workers workers, Index max_queued_tokens, Metrics& metrics)
    : workers_(std::move(workers)),
      max_queued_tokens_(max_queued_tokens),
      metrics_(metrics),
      reply_thread_([this](const std::stop_token& stop) { write_long_replies(stop); }) {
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

// Long requests leave a fifth of the queue to short ones.
bool Batcher::has_room_for(const Progress& request) const {
  return tokens_ + request.tokens <= max_queued_tokens_ &&
         (!request.is_long() || long_tokens_ == 0 ||
          long_tokens_ + request.tokens <= max_queued_tokens_ - max_queued_tokens_ / 5);
}

void Batcher::submit(QueuedRequest request) {
  const auto progress = std::make_shared<Progress>(std::move(request));
  if (progress->unanswered == 0) return reply_to({progress});
  Requests ended;
  std::unique_lock lock(mutex_);
  if (!has_room_for(*progress)) drop_abandoned(ended);
  const bool is_accepted = has_room_for(*progress);
  if (is_accepted) {
    queue_.push_back(progress);
    tokens_ += progress->tokens;
    if (progress->is_long()) long_tokens_ += progress->tokens;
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
  // A long request keeps its share of the queue until the reply thread takes it.
  if (!request->is_long() || request->is_abandoned()) {
    release(*request);
    return ended.push_back(request);
  }
  long_replies_.push_back(request);
  has_long_reply_.notify_one();
}

void Batcher::release(const Progress& request) {
  tokens_ -= request.tokens;
  if (request.is_long()) long_tokens_ -= request.tokens;
  metrics_.queued_tokens -= request.tokens;
}

void Batcher::drop_abandoned(Requests& ended) {
  std::erase_if(queue_, [&](const std::shared_ptr<Progress>& request) {
    if (!request->is_abandoned()) return false;
    settle(request, request->waiting(), ended);
    return true;
  });
}

HttpReply Batcher::reply_for(const Progress& request) {
  try {
    if (!request.has_failed) {
      metrics_.count_translation(request.age.seconds());
      return request.make_reply(request.jobs);
    }
  } catch (const std::exception& error) {
    log::write(log::Level::error, fmt::format("A reply failed: {}", error.what()));
  }
  return error_reply(500, "The translation failed. The server's log says why.");
}

void Batcher::reply_to(const Requests& ended) {
  for (const std::shared_ptr<Progress>& request : ended) {
    if (request->caller->has_left)
      ++metrics_.cancelled_requests;
    else
      request->caller->reply(reply_for(*request));
  }
}

// A long reply would hold up a worker's whole batch while it is written.
void Batcher::write_long_replies(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_long_reply_.wait(lock, stop, [this] { return !long_replies_.empty(); })) {
    std::shared_ptr<Progress> request = std::move(long_replies_.front());
    long_replies_.pop_front();
    release(*request);
    lock.unlock();
    reply_to({std::move(request)});
    lock.lock();
  }
}

}  // namespace onmt::serve
