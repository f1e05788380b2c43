#pragma once

#include <pybind11/operators.h>

#include "python/options.h"
#include "tuplegrid/security.h"

namespace tuplegrid::python {

inline void bind_users(py::module_& module) {
  using namespace py::literals;
  static const auto right_of = [](py::handle name) {
    Right right{};
    read(Given(py::str(name)), right);
    return right;
  };
  static const auto right_in = [](const Grant& grant) {
    return names_of(grant.right)[static_cast<std::size_t>(grant.right)];
  };
  py::class_<Grant>(module, "Grant")
      .def(py::init([](py::handle right, std::string spaces) {
             return Grant{right_of(right), std::move(spaces)};
           }),
           "right"_a, "spaces"_a)
      .def_property_readonly("right", right_in)
      .def_readonly("spaces", &Grant::spaces)
      .def(py::self == py::self)
      .def("__repr__", [](const Grant& self) {
        return py::str("Grant({!r}, {!r})").format(right_in(self), self.spaces);
      });
  py::class_<User>(module, "User")
      .def(py::init<std::string, std::vector<Grant>>(), "name"_a, "grants"_a = py::tuple())
      .def_readonly("name", &User::name)
      .def_readonly("grants", &User::grants)
      .def(
          "may",
          [](const User& self, py::handle right, const std::string& space) {
            return self.may(right_of(right), space);
          },
          "right"_a, "space"_a)
      .def(py::self == py::self)
      .def("__repr__", [](const User& self) {
        return py::str("User({!r}, {!r})").format(self.name, self.grants);
      });
}

inline void bind_security(py::module_& module) {
  using namespace py::literals;
  bind_users(module);
  // For arguments of the wrong type pybind11 would show them all, and so the secret.
  const auto make = [](py::handle user, py::handle secret, py::handle authority) {
    for (const py::handle text : {user, secret, authority}) {
      if (!py::isinstance<py::str>(text)) throw py::type_error("credentials are made of str");
    }
    return Credentials{py::str(user), py::str(secret), py::str(authority)};
  };
  py::class_<Credentials>(module, "Credentials")
      .def(py::init(make), "user"_a, "secret"_a, "authority"_a = "")
      .def_readonly("user", &Credentials::user)
      .def_readonly("secret", &Credentials::secret)
      .def_readonly("authority", &Credentials::authority)
      .def_static("read", &Credentials::read, "file"_a)
      .def("write", &Credentials::write, "file"_a)
      .def("__repr__", [](const Credentials& self) {
        return py::str("<Credentials of {!r}>").format(self.user);
      });

  py::class_<SecurityFolder>(module, "SecurityFolder")
      .def(py::init<std::filesystem::path>(), "path"_a)
      .def("certify", &SecurityFolder::certify, "hosts"_a)
      .def("set_user", &SecurityFolder::set_user, "user"_a)
      .def("set_grants", &SecurityFolder::set_grants, "user"_a)
      .def("remove_user", &SecurityFolder::remove_user, "name"_a)
      .def("users", &SecurityFolder::users)
      .def_property_readonly("path", &SecurityFolder::path)
      .def_property_readonly("certificate_file", &SecurityFolder::certificate_file)
      .def_property_readonly("key_file", &SecurityFolder::key_file)
      .def_property_readonly("authority_file", &SecurityFolder::authority_file);
}

}  // namespace tuplegrid::python
