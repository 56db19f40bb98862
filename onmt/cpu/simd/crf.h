// The CRF of tensor/crf.h, on a single thread.

struct SingleThread {
  template <class Body>
  void each(Index count, const Body& body) const {
#pragma omp simd
    for (int i = 0; i < int(count); ++i) body(i);
  }

  template <class Term>
  float sum(Index count, const Term& term) const {
    float total = 0;
    for (Index i = 0; i < count; ++i) total += term(i);
    return total;
  }

  template <class Term>
  float max(Index count, const Term& term) const {
    float maximum = -kInfinity;
    for (Index i = 0; i < count; ++i) maximum = std::max(maximum, term(i));
    return maximum;
  }

  static float dot(const float* a, const float* b, Index count) {
    return HWY_NAMESPACE::dot(a, b, count);
  }
  void wait() const {}
};

void crf_sentence(const CrfLoss& crf, Index sentence) {
  crf.run_sentence(SingleThread(), sentence);
}
void crf_transitions(const CrfLoss& crf, Index from) {
  crf.add_transitions_grad(SingleThread(), from);
}
