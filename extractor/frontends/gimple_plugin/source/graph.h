// States the blocks, edges and exception regions of one function.
#pragma once

#include "types.h"

namespace featlog {

// To a tenth of a percent, and rounded as in a dump.
double chance_of(profile_probability probability) {
  char percent[16];
  snprintf(percent, sizeof percent, "%.1f", probability.to_sreal().to_double() * 100);
  return std::round(strtod(percent, nullptr) * 10) / 1000;
}

const char *kind_of_region(eh_region region) {
  switch (region->type) {
    case ERT_CLEANUP: return "cleanup";
    case ERT_TRY: return "try";
    case ERT_ALLOWED_EXCEPTIONS: return "allowed_exceptions";
    default: return "must_not_throw";
  }
}

class Graph {
 public:
  Graph(function *fun, Entity owner) : fun(fun), owner(owner) {
    basic_block each;
    FOR_ALL_BB_FN(each, fun) blocks[each->index] = new_entity(owner);
    FOR_ALL_BB_FN(each, fun) state_block(each);
    for (eh_region each = fun->eh ? fun->eh->region_tree : nullptr; each;
         each = ehr_next(each, nullptr))
      state_region(each);
  }

  Entity block(basic_block of) { return blocks[of->index]; }

  Entity block_at(tree label) {
    basic_block found = label ? label_to_block(fun, label) : nullptr;
    return found ? block(found) : Entity();
  }

  Entity region(eh_region of) { return of ? regions[of->index] : Entity(); }

 private:
  function *fun;
  Entity owner;
  std::unordered_map<int, Entity> blocks, regions;

  void state_block(basic_block of) {
    Entity entity = block(of);
    bool is_real = of->index >= NUM_FIXED_BLOCKS;
    state("block", {entity, owner});
    state("block_number", {entity, of->index});
    state("gcc_loop_depth", {entity, bb_loop_depth(of)});
    if (of->next_bb) state("next_block", {entity, block(of->next_bb)});
    if (of->index != EXIT_BLOCK && of->count.initialized_p())
      state("block_count", {entity, of->count.to_gcov_type()});
    gimple *first = is_real ? first_stmt(of) : nullptr;
    if (first && get_lineno(first) > 0) state("block_line", {entity, get_lineno(first)});
    edge out;
    edge_iterator at;
    FOR_EACH_EDGE(out, at, of->succs) state_edge(out);
  }

  void state_edge(edge of) {
    static const std::vector<std::string> flag_names = lower_case({
#define DEF_EDGE_FLAG(NAME, BIT) #NAME,
#include "cfg-flags.def"
#undef DEF_EDGE_FLAG
    });
    Entity from = block(of->src), to = block(of->dest);
    state("bb_edge", {from, to});
    for (size_t bit = 0; bit < flag_names.size(); bit++)
      if (of->flags >> bit & 1) state("edge_flag", {from, to, flag_names[bit]});
    if (of->probability.initialized_p())
      state("edge_probability", {from, to, chance_of(of->probability)});
    if (of->count().initialized_p()) state("edge_count", {from, to, of->count().to_gcov_type()});
  }

  static std::vector<std::string> lower_case(std::vector<std::string> names) {
    for (std::string &name : names)
      for (char &letter : name) letter = TOLOWER(letter);
    return names;
  }

  // An outer region comes before its inner ones.
  void state_region(eh_region of) {
    Entity entity = regions[of->index] = new_entity(owner);
    state("exception_region", {entity, owner, kind_of_region(of)});
    if (of->outer) state("region_parent", {entity, region(of->outer)});
    for (eh_landing_pad pad = of->landing_pads; pad; pad = pad->next_lp)
      if (Entity start = block_at(pad->post_landing_pad)) state("region_landing", {entity, start});
    if (of->type != ERT_TRY) return;
    int position = 0;
    for (eh_catch each = of->u.eh_try.first_catch; each; each = each->next_catch) {
      state("region_handler", {entity, ++position});
      if (Entity start = block_at(each->label)) state("handler_start", {entity, position, start});
      for (tree types = each->type_list; types; types = TREE_CHAIN(types))
        if (TYPE_P(TREE_VALUE(types)))
          state("handler_type", {entity, position, type_entity(TREE_VALUE(types))});
    }
  }
};

}  // namespace featlog
