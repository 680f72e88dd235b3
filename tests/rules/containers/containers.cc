// The name of a function says whether it keeps to itself or changes what its caller sees.
#include <algorithm>
#include <cmath>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>
using namespace std;

struct Point { double x, y; };
int copies;
struct Counted {
  Counted(const Counted &) { copies++; }
  bool operator<(const Counted &) const { return ++copies; }
};

int keeps_find(const map<int, int> &m, int k) { auto at = m.find(k); return at == m.end() ? 0 : at->second; }
int keeps_count(const map<string, int> &m, const string &k) { return m.count(k); }
int keeps_hashed(const unordered_map<int, int> &m, int k) { return m.find(k) != m.end(); }
int keeps_set(const set<int> &s) { int n = 0; for (int x : s) n += x; return n; }
int keeps_list(const list<int> &s) { int n = 0; for (int x : s) n += x; return n; }
int keeps_deque(const deque<int> &d) { return d.empty() ? 0 : d[0] + d.front(); }
double keeps_points(const vector<Point> &v) { double s = v.at(0).y; for (auto &p : v) s += p.x; return s; }
double keeps_rows(const vector<vector<double>> &v) { return v[1][v[0].size()]; }
bool keeps_strings(const string &a, const string &b) { return a == b || a < b || a.find('c') == 2; }
int keeps_own_vector(int n) { vector<int> v(n); v[0] = n; v.push_back(2); return v[n / 2]; }
int keeps_own_string(const string &a) { string s = a.substr(1); s += "x"; s += a; return s[2]; }
int keeps_own_map(int n) { map<int, int> m; m[n]++; return m[1]; }
int keeps_sorted_copy(const vector<int> &v) { vector<int> c = v; sort(c.begin(), c.end()); return c[0]; }
int keeps_sum(const vector<int> &v) { return accumulate(v.begin(), v.end(), 0); }
double keeps_root(float y, int k) { return std::sqrt(k) + std::abs(y); }
double keeps_owner(const unique_ptr<Point> &p) { return p->x; }

int changes_by_lookup(map<int, int> &m, const int &k) { return m[k]; }
void changes_found(map<int, int> &m) { m.find(1)->second = 2; }
void changes_by_erase(set<int> &s) { s.erase(4); }
void changes_hashed(unordered_map<int, int> &m) { m[1] = 2; }
void changes_each(list<int> &s) { for (int &x : s) x = 0; }
void changes_order(vector<int> &v) { sort(v.begin(), v.end()); }
void changes_largest(vector<int> &v) { *max_element(v.begin(), v.end()) = 0; }
void changes_target(const vector<int> &v, int *to) { copy(v.begin(), v.end(), to); }
void changes_by_move(string &s) { string taken = std::move(s); }
void changes_by_swap(vector<int> &v) { vector<int> own; own.swap(v); }
void changes_text(string &s) { s += "x"; }
void changes_buffer(const string &s, char *to) { s.copy(to, 2); }
void changes_row(vector<vector<int>> &v) { v[0].push_back(1); }
void changes_pointee(int *p) { vector<int *> v; v.push_back(p); *v[0] = 1; }
void changes_pointee_of_copy(const vector<int *> &v) { vector<int *> c = v; *c[0] = 1; }
void changes_mapped_pointee(int *p) { map<int, int *> m; m[0] = p; *m.begin()->second = 1; }
void changes_in_constructor(const vector<Counted> &v) { vector<Counted> c = v; }
bool changes_in_comparison(const set<Counted> &s, const Counted &k) { return s.count(k); }
string changes_by_new_memory(const string &s) { return s + s; }
