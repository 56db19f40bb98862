#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace onmt {

// The Plural-Forms of a PO header, which say what form goes with what number.
class PluralForms {
 public:
  // English's rule.
  PluralForms() : PluralForms(2, "n!=1") {}
  // Nothing if the header has no such field, or its expression cannot be evaluated.
  static std::optional<PluralForms> in_header(std::string_view header);

  int count() const { return count_; }
  // `n` is below 1,000.
  int form_for(int n) const { return forms_[n]; }
  // Whether the form for 1 goes with no other number.
  bool has_form_for_one_alone() const;

 private:
  PluralForms(int count, std::string_view expression);

  int count_;
  std::vector<int> forms_;  // By number. Empty if the expression is wrong.
};

}  // namespace onmt
