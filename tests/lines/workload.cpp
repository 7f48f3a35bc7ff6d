// Templates, lambdas and containers, nearly all of which an optimising compiler inlines.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

namespace shop {

struct Order {
    std::string customer;
    unsigned amount;
};

inline unsigned with_tax(unsigned amount)
{
    return amount + amount / 5;
}

std::vector<Order> make_orders(std::mt19937 &random)
{
    std::vector<Order> orders;
    for (int i = 0; i < 20000; i++)
        orders.push_back({"c" + std::to_string(random() % 3000), unsigned(random() % 1000)});
    return orders;
}

template <class Table> unsigned long settle(const std::vector<Order> &orders)
{
    Table totals;
    for (const Order &order : orders)
        totals[order.customer] += with_tax(order.amount);
    const std::regex regular("c[0-9]*(1|7)+");
    unsigned long sum = 0;
    for (const auto &total : totals)
        sum += std::regex_match(total.first, regular) ? total.second : 0;
    return sum;
}

} // namespace shop

int main(int count, char **arguments)
{
    std::mt19937 random(1);
    unsigned long sum = 0;
    for (int round = count > 1 ? std::atoi(arguments[1]) : 1; round > 0; round--) {
        std::vector<shop::Order> orders = shop::make_orders(random);
        std::sort(orders.begin(), orders.end(),
                  [](const auto &one, const auto &other) { return one.amount < other.amount; });
        sum += shop::settle<std::map<std::string, unsigned>>(orders);
        sum += shop::settle<std::unordered_map<std::string, unsigned>>(orders);
    }
    std::printf("%lu\n", sum);
}
