"""Takes orders as YAML and answers with a receipt."""

from wsgiref.simple_server import make_server

import yaml

from receipts import render_receipt


def application(environ, start_response):
    body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
    order = yaml.load(body, Loader=yaml.FullLoader)
    start_response("200 OK", [("Content-Type", "text/html; charset=utf-8")])
    return [render_receipt(order).encode()]


if __name__ == "__main__":
    make_server("127.0.0.1", 8000, application).serve_forever()
