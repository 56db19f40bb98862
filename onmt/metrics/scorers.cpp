#include "onmt/metrics/scorers.h"

#include <fmt/format.h>

#include <algorithm>

#include "onmt/base/error.h"

namespace onmt::metrics {

void MetricOptions::describe(OptionSet& v) {
  v.group("Metrics");
  v("tokenizer", tokenizer, "BLEU: how text is split into words.",
    Choices<Tokenization>{{"13a", Tokenization::v13a},
                          {"intl", Tokenization::international},
                          {"zh", Tokenization::chinese},
                          {"char", Tokenization::characters},
                          {"space", Tokenization::spaces}});
  v("lowercase", lowercase, "BLEU and chrF: ignore case.");
  v("order", order, "The longest n-gram: 4 words for BLEU and 6 characters for chrF, unless given.",
    between(1, 32));
  v("word_order", word_order, "chrF: the longest n-gram of words. 2 gives chrF++.", between(0, 32));
  v("eps_smoothing", eps_smoothing, "chrF: average an F-score per order, as chrF++.py does.");
  v("case_sensitive", case_sensitive, "TER: tell upper case from lower case.");
}

void check_options_apply(const Scorer& scorer, const Settings& given) {
  MetricOptions options;
  OptionSet set;
  options.describe(set);
  for (const Option& option : set.options())
    if (given.contains(option.name) && std::ranges::count(scorer.options, option.name) == 0)
      throw InputError("-{} does not apply to -scorer {}, which takes -{}. Leave it out.",
                       option.name, scorer.name, fmt::join(scorer.options, ", -"));
}

}  // namespace onmt::metrics
