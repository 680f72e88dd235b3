#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>
using namespace std;
extern "C" __attribute__((noinline)) void sink(int x) { *(volatile int *)8 = x; }

void through_map() {
  map<int, int> m, other;
  m[1] = rand();
  other[1] = 2;
  sink(m.find(1)->second); // expect: reached=1
  sink(other[1]); // expect: reached=0
}

void through_string() {
  string s = "a", clean = "b";
  s += char(rand());
  string t = s.substr(1) + "c";
  sink(t[0]); // expect: reached=1
  sink(clean[0]); // expect: reached=0
}

void through_size() {
  vector<int> v;
  v.resize(rand());
  sink(v.size()); // expect: reached=1
}

void through_sorted_copy() {
  vector<int> v(2), w(2);
  v[1] = rand();
  copy(v.begin(), v.end(), w.begin());
  sort(w.begin(), w.end());
  sink(w[0]); // expect: reached=1
}
