// Collects facts, and writes them column by column. plugin_output.py has the format.
// A table whose name starts with `#` is a message to that reader, and no relation of the schema.
#pragma once

#include "request.h"

namespace featlog {

struct Entity {
  uint32_t number = 0;
  explicit operator bool() const { return number; }
};

struct Path {
  const char *spelling;
};

std::unordered_map<std::string, int64_t> symbol_codes;
std::vector<const std::string *> symbols;

int64_t intern(const std::string &text) {
  auto found = symbol_codes.find(text);
  if (found != symbol_codes.end()) return found->second;
  symbols.push_back(&symbol_codes.emplace(text, symbols.size()).first->first);
  return symbols.size() - 1;
}

// A text that is seldom repeated, and so is not worth looking up.
struct Unique {
  std::string text;
};

int64_t append(Unique &unique) {
  static std::deque<std::string> texts;
  texts.push_back(std::move(unique.text));
  symbols.push_back(&texts.back());
  return symbols.size() - 1;
}

// Most are literals, which have been seen at the same address.
int64_t intern(const char *text) {
  static int64_t recent[1021];
  int64_t &code = recent[uintptr_t(text) % 1021];
  if (symbols.empty() || strcmp(symbols[code]->c_str(), text)) code = intern(std::string(text));
  return code;
}

struct Cell {
  char kind;
  int64_t value;

  Cell(Entity entity) : kind('e'), value(entity.number) {}
  Cell(const std::string &text) : kind('s'), value(intern(text)) {}
  Cell(const char *text) : kind('s'), value(intern(text)) {}
  Cell(Unique text) : kind('s'), value(append(text)) {}
  Cell(Path path) : kind('p'), value(intern(path.spelling)) {}
  Cell(double real) : kind('f') { memcpy(&value, &real, sizeof value); }
  template <typename Integer, typename = decltype(Integer() % 2)>
  Cell(Integer number) : kind('n'), value(number) {}
};

struct Table {
  std::string kinds;
  std::vector<int64_t> cells;  // row after row
};
std::map<std::string, Table> tables;

// `relation` is a literal, so that its address finds the table.
void state(const char *relation, std::initializer_list<Cell> row) {
  static std::pair<const char *, Table *> recent[4093];
  auto &entry = recent[uintptr_t(relation) % 4093];
  if (entry.first != relation) entry = {relation, &tables[relation]};
  Table *table = entry.second;
  for (const Cell &cell : row) {
    if (table->kinds.size() < row.size()) table->kinds += cell.kind;
    table->cells.push_back(cell.value);
  }
}

bool is_known(const expanded_location &place) { return place.file && place.line > 0; }

void state_place(const char *relation, Entity entity, location_t location) {
  expanded_location place = expand_location(location);
  if (is_known(place)) state(relation, {entity, Path{place.file}, place.line, place.column});
}

// For each entity, the function that it is or belongs to; 0 if the unit shares it.
std::vector<Entity> owners(1);

Entity new_entity(Entity owner = {}) {
  owners.push_back(owner);
  return {uint32_t(owners.size() - 1)};
}

// Gives a shared entity a name that is the same whenever the unit is compiled.
void identify(Entity entity, const std::string &name) {
  static std::set<std::string> taken;
  if (taken.insert(name).second) state("#shared", {name, entity});
}

class Output {
 public:
  void add(const std::string &name, const Table &table) {
    add_block(name + ' ' + table.kinds);
    for (size_t column = 0; column < table.kinds.size(); column++) add_column(table, column);
  }

  void write() {
    add_block("");
    FILE *file = fopen(request.output.c_str(), "wb");
    if (!file || fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size() || fclose(file))
      fatal_error(UNKNOWN_LOCATION, "the plugin of featlog cannot write its facts: %m");
  }

 private:
  std::string bytes;

  template <typename Number>
  static void append(std::string &to, Number number) {
    to.append(reinterpret_cast<const char *>(&number), sizeof number);
  }

  void add_block(const std::string &block) {
    append<uint64_t>(bytes, block.size());
    bytes += block;
  }

  void add_column(const Table &table, size_t column) {
    char kind = table.kinds[column];
    bool is_text = kind == 's' || kind == 'p';
    std::string values, texts;
    values.reserve(table.cells.size() / table.kinds.size() * sizeof(int64_t));
    std::vector<int32_t> codes(is_text ? symbols.size() : 0, -1);
    int32_t distinct = 0;
    for (size_t at = column; at < table.cells.size(); at += table.kinds.size()) {
      int64_t value = table.cells[at];
      if (is_text && codes[value] < 0) {
        codes[value] = distinct++;
        texts.append(symbols[value]->c_str()).push_back('\0');
      }
      if (is_text)
        append<int32_t>(values, codes[value]);
      else if (kind == 'e')
        append<uint32_t>(values, value);
      else
        append<int64_t>(values, value);
    }
    add_block(values);
    if (is_text) add_block(texts);
  }
};

void write_tables() {
  for (Entity owner : owners) state("#owner", {owner});
  Output output;
  for (const auto &named : tables) output.add(named.first, named.second);
  output.write();
}

}  // namespace featlog
