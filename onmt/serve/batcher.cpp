#include "onmt/serve/batcher.h"

#include <unordered_map>

#include "onmt/base/log.h"
#include "onmt/base/stopwatch.h"

namespace onmt::serve {

struct Batcher::Progress : Order {
  explicit Progress(Order order) : Order(std::move(order)) {
    for (TextJob& job : jobs)
      for (const Request& request : job.requests()) waiting.emplace_back(&job, &request);
    unanswered = std::ssize(waiting);
  }

  bool is_abandoned() const { return has_failed || caller->has_left; }

  std::deque<std::pair<TextJob*, const Request*>> waiting;
  Index unanswered = 0;
  std::atomic<bool> has_failed = false;
  Stopwatch age;
};

// One sentence of an order.
struct Batcher::Errand {
  std::shared_ptr<Progress> order;
  TextJob* job;
  const Request* request;
};

// One worker's side of the queue.
class Batcher::Feed final : public RequestFeed {
 public:
  explicit Feed(Batcher& batcher) : batcher_(batcher) {}

  const Request* next() override {
    const std::lock_guard lock(batcher_.mutex_);
    // Or the first worker to wake would fill its batch and leave the others idle.
    const Index share = ceil_div(batcher_.sentences_, batcher_.workers_.count);
    const Index room = batcher_.queue_.empty() ? 0 : share - std::ssize(held_);
    is_taking_ = room > 0 && (is_taking_ || is_worth_a_group(room));
    if (!is_taking_) return nullptr;
    steps_waited_ = 0;
    const Errand errand = batcher_.take();
    held_.emplace(errand.request, errand);
    return errand.request;
  }

  void answer(const Request& request, std::vector<Translation> n_best) override {
    const Errand errand = std::move(held_.extract(&request).mapped());
    if (!n_best.empty()) {
      ++batcher_.metrics_.sentences;
      batcher_.metrics_.target_tokens += n_best[0].tokens;
    }
    Orders ended;
    {
      const std::lock_guard lock(batcher_.mutex_);
      errand.job->answer(request, std::move(n_best));
      batcher_.settle(errand.order, 1, ended);
      if (errand.order->is_abandoned()) batcher_.drop_abandoned(ended);
    }
    batcher_.reply_to(ended);
  }

  bool is_cancelled(const Request& request) const override {
    return held_.at(&request).order->is_abandoned();
  }

  void fail_all() {
    while (!held_.empty()) {
      const Errand& errand = held_.begin()->second;
      errand.order->has_failed = true;
      answer(*errand.request, {});
    }
  }

 private:
  // Encoding one sentence reads all of the encoder's weights, as encoding several does. So a busy
  // worker, which asks once a step, lets newcomers gather for a few steps.
  bool is_worth_a_group(Index room) {
    constexpr Index kHeldPerNewcomer = 3, kMaxStepsWaited = 6;
    return room * kHeldPerNewcomer >= std::ssize(held_) || ++steps_waited_ > kMaxStepsWaited;
  }

  Batcher& batcher_;
  bool is_taking_ = false;
  Index steps_waited_ = 0;
  std::unordered_map<const Request*, Errand> held_;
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
  has_news_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Batcher::submit(Order order) {
  const auto progress = std::make_shared<Progress>(std::move(order));
  if (progress->waiting.empty()) return reply_to({progress});
  Orders ended;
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
  has_news_.notify_all();
}

void Batcher::work(Index worker) {
  for (Feed feed(*this);;) {
    {
      std::unique_lock lock(mutex_);
      has_news_.wait(lock, [this] { return is_closing_ || !queue_.empty(); });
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

Batcher::Errand Batcher::take() {
  std::shared_ptr<Progress> order = std::move(queue_.front());
  queue_.pop_front();
  const auto [job, request] = order->waiting.front();
  order->waiting.pop_front();
  if (!order->waiting.empty()) queue_.push_back(order);
  return {std::move(order), job, request};
}

void Batcher::settle(const std::shared_ptr<Progress>& order, Index sentences, Orders& ended) {
  sentences_ -= sentences;
  order->unanswered -= sentences;
  if (order->unanswered > 0) return;
  tokens_ -= order->tokens;
  metrics_.queued_tokens -= order->tokens;
  ended.push_back(order);
}

void Batcher::drop_abandoned(Orders& ended) {
  std::erase_if(queue_, [&](const std::shared_ptr<Progress>& order) {
    if (!order->is_abandoned()) return false;
    settle(order, std::ssize(order->waiting), ended);
    return true;
  });
}

void Batcher::reply_to(const Orders& ended) {
  const auto reply_for = [this](const Progress& order) {
    try {
      if (!order.has_failed) {
        metrics_.count_translation(order.age.seconds());
        return order.make_reply(order.jobs);
      }
    } catch (const std::exception& error) {
      log::write(log::Level::error, fmt::format("A reply failed: {}", error.what()));
    }
    return error_reply(500, "The translation failed. The server's log says why.");
  };
  for (const std::shared_ptr<Progress>& order : ended) {
    if (order->caller->has_left)
      ++metrics_.cancelled_requests;
    else
      order->caller->reply(reply_for(*order));
  }
}

}  // namespace onmt::serve
