"""A mail server for tests. Arguments: its port and the password. It defers mail to busy@, and refuses gone@."""

import email
import email.policy
import json
import signal
import ssl
import sys

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session


class Inbox:
    async def handle_DATA(self, _server: SMTP, _session: Session, envelope: Envelope) -> str:
        if envelope.rcpt_tos[0].startswith("busy@"):
            return "451 Try again later"
        if any(address.startswith("gone@") for address in envelope.rcpt_tos):
            return "550 No such user"
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        seen = {"to": envelope.rcpt_tos, "subject": mail["subject"], "body": mail.get_content()}
        with open("mails", "a") as mails:
            print(json.dumps(seen | {"type": mail.get_content_type()}), file=mails)
        return "250 OK"


def log_in(_server: SMTP, _session: Session, _mail: Envelope, _way: str, login: LoginPassword) -> AuthResult:
    return AuthResult(success=login.password.decode() == sys.argv[2], handled=False)


tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain("server.crt", "server.key")
Controller(
    Inbox(),
    hostname="127.0.0.1",
    port=int(sys.argv[1]),
    tls_context=tls,
    require_starttls=True,
    auth_required=True,
    authenticator=log_in,
).start()
signal.pause()
