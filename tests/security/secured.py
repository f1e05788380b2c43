"""A secured server on loopback, and its users on each interface."""

import base64
import contextlib
import copy
import http.client
import ssl

import tuplegrid
from deployment import wait_for
from program import PATIENCE
from tuplegrid import Grant, User
from web import WebServer

HOSTS = ["127.0.0.1", "localhost"]


def basic(user, secret):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{secret}".encode()).decode()}


def grants(**patterns):
    return [Grant(right, one) for right, several in patterns.items() for one in several.split()]


def make_folder(path, **users):
    """With root, and these users' grants. Their credentials files lie beside it."""
    folder = tuplegrid.SecurityFolder(path)
    folder.certify(HOSTS)
    for name, rights in (users | {"root": grants(admin="*")}).items():
        folder.set_user(User(name, rights)).write(f"{path}.{name}")
    return folder


def code_of(call):
    try:
        call()
    except tuplegrid.Error as error:
        return error.code
    return None


class SecuredServer(WebServer):
    """Its commands and requests are root's, but for those of the copies that it gives."""

    def __init__(self, security, *flags, store=("--memory",), **options):
        self.security = security
        self.tls = ssl.create_default_context(cafile=security.authority_file)
        super().__init__(*store, "--security", str(security.path), *flags, **options)
        self.become(f"{security.path}.root")

    def become(self, file):
        self.file, self.credentials = file, tuplegrid.Credentials.read(file)
        self.env = self.env | {"TUPLEGRID_CREDENTIALS": file}
        self.headers = basic(self.credentials.user, self.credentials.secret)

    def as_user(self, name):
        other = copy.copy(self)
        other.become(f"{self.security.path}.{name}")
        return other

    def with_headers(self, headers):
        other = copy.copy(self)
        other.headers = headers
        return other

    def open_connection(self):
        return http.client.HTTPSConnection(self.host, timeout=PATIENCE, context=self.tls)

    def grid(self):
        return self.enter_context(tuplegrid.connect(self.address, credentials=self.file))


def wait_for_status(user, status, path="/v1/login"):
    """A server takes up to a second to see that its users have changed."""
    with contextlib.closing(user.open_connection()) as connection:

        def has_it():
            connection.request("GET", path, headers=user.headers)
            with connection.getresponse() as response:
                response.read()
                return response.status == status

        wait_for(has_it)
