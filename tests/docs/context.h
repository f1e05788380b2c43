#pragma once

// What the C++ snippets take for granted, besides what came earlier on their page. They are
// compiled and not linked, so declarations are enough.

#include <tuplegrid/tuplegrid.h>

#include <iostream>
#include <thread>

using namespace std::chrono_literals;

extern tuplegrid::Grid grid;
extern tuplegrid::Space accounts, orders, pending, reminders, results, shipped, squares;
extern tuplegrid::Space customers, prices;
extern tuplegrid::LockBrowser jobs;
extern std::int64_t id;

void announce_myself();
bool answers(const std::string& address);
void show(const auto& anything);
void ship(const tuplegrid::Tuple& order);
tuplegrid::Tuple render(const tuplegrid::Tuple& job);
