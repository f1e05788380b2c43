// The commands that keep a security folder: secure and user. They need no running server.

#include <algorithm>

#include "cli/commands.h"
#include "cli/descriptor.h"
#include "cli/printer.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

constexpr std::pair<Right, std::string_view> right_flags[] = {
    {Right::read, "--read"}, {Right::write, "--write"}, {Right::admin, "--admin"}};

constexpr Parameter out_parameter{"--out FILE",
                                  "The new credentials file (default: ./USER.credentials)"};

/// Gives the user a new secret, and says in which file it is.
std::string issue_credentials(const SecurityFolder& folder, const User& user,
                              const Arguments& arguments) {
  const std::string file = arguments.text("--out", user.name + ".credentials");
  // The file comes first, so that no secret is replaced by one that can't be kept.
  const Descriptor claim(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                         fmt::format("make {} (--out names another file)", excerpt(file)));
  try {
    folder.set_user(user).write(file);
  } catch (const Error&) {
    unlink(file.c_str());
    throw;
  }
  say("The credentials of {} are in {}. That file has the only copy of the secret.", user.name,
      file);
  return file;
}

Status secure(const Arguments& arguments) {
  if (!arguments.has("--host")) fail("give --host for each name or address that clients will use");
  const SecurityFolder folder(arguments.text("DIR"));
  const std::vector<std::string>& hosts = arguments.all("--host");
  folder.certify(hosts);
  say("Issued a certificate for {} in {}.", fmt::join(hosts, ", "), folder.path().string());
  if (!folder.users().empty()) {
    say("Users and their credentials stay good. Copy the folder to each member, and restart it.");
    return Status::ok;
  }
  const std::string file = issue_credentials(folder, {"admin", {{Right::admin, "*"}}}, arguments);
  const bool is_ipv6 = hosts[0].find(':') != std::string::npos;
  say("\nNext:\n"
      "  tuplegrid serve --security {0} --listen {1}\n"
      "  export TUPLEGRID_SERVER={1} TUPLEGRID_CREDENTIALS={2}\n"
      "  tuplegrid spaces\n"
      "  tuplegrid user add shop --security {0} --write 'orders*'",
      folder.path().string(), (is_ipv6 ? '[' + hosts[0] + ']' : hosts[0]) + ":7433", file);
  return Status::ok;
}

std::vector<Grant> read_grants(const Arguments& arguments) {
  std::vector<Grant> grants;
  for (const auto& [right, flag] : right_flags) {
    for (const std::string& pattern : arguments.all(flag)) grants.push_back({right, pattern});
  }
  if (grants.empty()) fail("give the user's rights: --read, --write or --admin, with a pattern");
  return grants;
}

Tuple describe_user(const User& user) {
  Tuple row{{"name", user.name}};
  for (const auto& [right, flag] : right_flags) {
    std::vector<Value> patterns;
    for (const Grant& grant : user.grants) {
      if (grant.right == right) patterns.emplace_back(grant.spaces);
    }
    row.set(flag.substr(2), Json{to_json(patterns)});
  }
  return row;
}

std::optional<User> find_user(const SecurityFolder& folder, const std::string& name) {
  const std::vector<User> users = folder.users();
  const auto user = std::ranges::find(users, name, &User::name);
  return user == users.end() ? std::nullopt : std::optional(*user);
}

void add_user(const SecurityFolder& folder, const Arguments& arguments) {
  const std::string name = arguments.text("USER");
  if (find_user(folder, name)) {
    fail("{} exists. `user grant` replaces its rights, and `user renew` its secret", name);
  }
  issue_credentials(folder, {name, read_grants(arguments)}, arguments);
}

void grant_rights(const SecurityFolder& folder, const Arguments& arguments) {
  const User user{arguments.text("USER"), read_grants(arguments)};
  folder.set_grants(user);
  say("These are now all of the user's rights: {}", to_json(describe_user(user)));
}

void renew_secret(const SecurityFolder& folder, const Arguments& arguments) {
  const std::optional<User> user = find_user(folder, arguments.text("USER"));
  if (!user) fail("there is no user {}", excerpt(arguments.text("USER")));
  issue_credentials(folder, *user, arguments);
}

void remove_user(const SecurityFolder& folder, const Arguments& arguments) {
  folder.remove_user(arguments.text("USER"));
}

void list_users(const SecurityFolder& folder, const Arguments& arguments) {
  const std::vector<User> users = folder.users();
  Printer printer = Printer::for_rows_like(chosen_format(arguments), describe_user({}));
  for (const User& user : users) printer.print(describe_user(user));
  printer.flush();
}

struct UserAction {
  void (*run)(const SecurityFolder&, const Arguments&);
  /// Its parameters, besides the folder.
  std::string_view takes;
};

Status change_users(const Arguments& arguments) {
  const UserAction action = *arguments.choice<UserAction>(
      "ACTION", {{"add", {add_user, "USER --read --write --admin --out"}},
                 {"grant", {grant_rights, "USER --read --write --admin"}},
                 {"renew", {renew_secret, "USER --out"}},
                 {"remove", {remove_user, "USER"}},
                 {"list", {list_users, "--format"}}});
  const std::string word = arguments.text("ACTION");
  for (const char* name : {"USER", "--read", "--write", "--admin", "--out", "--format"}) {
    if (arguments.has(name) && !action.takes.contains(name)) {
      fail("user {} takes no {}", word, name);
    }
  }
  if (action.takes.starts_with("USER") && !arguments.has("USER"))
    fail("user {} needs a name", word);
  if (!arguments.has("--security"))
    fail("give --security, the folder that `tuplegrid secure` made");
  action.run(SecurityFolder(arguments.text("--security")), arguments);
  return Status::ok;
}

}  // namespace

Command secure_command() {
  return {
      "secure",
      "Make a certificate and a first user, so that a grid can leave loopback",
      {{"DIR", "The security folder, which is made if it is missing"},
       {"--host NAME...", "A name or address by which a member is reached (repeats)"},
       out_parameter},
      R"(The first user is admin, and has all rights. Run again, it issues a new certificate for the
hosts that are given then, and keeps the users. Each member of a cluster gets a copy of DIR.

Example:
  tuplegrid secure security --host grid.example.com --host 10.0.0.5)",
      secure};
}

Command user_command() {
  return {
      "user",
      "Add, change, remove or list the users of a security folder",
      {{"ACTION", "add, grant, renew, remove or list"},
       {"[USER]", "The user's name"},
       security_parameter,
       {"--read PATTERN...", "Get, query and watch these spaces; * is any text (repeats)"},
       {"--write PATTERN...", "Also put, take, lock and redrive (repeats)"},
       {"--admin PATTERN...", "Also create, alter and drop; on *, run the grid (repeats)"},
       out_parameter,
       format_parameter},
      R"(grant replaces all of a user's rights, and renew replaces its secret. A running server follows
within a second, and ends that user's sessions. In a cluster, copy users.json to each member.

Examples:
  tuplegrid user add shop --security security --write 'orders*' --read prices
  tuplegrid user grant shop --security security --read '*'
  tuplegrid user list --security security)",
      change_users};
}

}  // namespace tuplegrid::cli
