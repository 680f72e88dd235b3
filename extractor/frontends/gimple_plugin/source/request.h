// What featlog asks of this compilation: a file of `key=value` entries, each ended by a zero byte.
#pragma once

#include "gcc.h"

namespace featlog {

struct Request {
  std::string path, pass, output, gate, source;
  std::vector<std::string> system_folders, flagged_folders;
  std::set<std::string> kept, files_met;
  bool wants_statement_text = false, is_for_link_time = false;
  size_t most_kept_ahead = 0;
} request;

std::string unescaped(std::string text) {
  for (size_t at = 0; (at = text.find('%', at)) != std::string::npos; at++)
    text.replace(at, 3, text.compare(at, 3, "%3D") ? "%" : "=");
  return text;
}

void read_request(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) fatal_error(UNKNOWN_LOCATION, "the plugin of featlog cannot read %s: %m", path);
  request = {};
  request.path = path;
  std::string entry;
  for (int byte; (byte = getc(file)) != EOF;) {
    if (byte) {
      entry += byte;
      continue;
    }
    size_t equals = entry.find('=');
    std::string key = entry.substr(0, equals), value = entry.substr(equals + 1);
    if (key == "pass") request.pass = value;
    if (key == "output") request.output = value;
    if (key == "gate") request.gate = value;
    if (key == "source") request.source = value;
    if (key == "system") request.system_folders.push_back(value + "/");
    if (key == "flagged") request.flagged_folders.push_back(value + "/");
    if (key == "keep") request.kept.insert(value);
    if (key == "met") request.files_met.insert(value);
    if (key == "statement_text") request.wants_statement_text = true;
    if (key == "link_time") request.is_for_link_time = true;
    if (key == "keep_ahead") request.most_kept_ahead = atoi(value.c_str());
    entry.clear();
  }
  fclose(file);
}

bool starts_with(const std::string &text, const std::string &start) {
  return text.compare(0, start.size(), start) == 0;
}

bool ends_with(const std::string &text, const std::string &end) {
  return text.size() >= end.size() && text.compare(text.size() - end.size(), end.size(), end) == 0;
}

bool is_cxx() { return lang_GNU_CXX(); }
bool is_fortran() { return lang_GNU_Fortran(); }

}  // namespace featlog
