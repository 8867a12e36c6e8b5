from jinja2 import Environment

RECEIPT = Environment(autoescape=True).from_string(
    "<p>Thank you for ordering {{ order.quantity }} of {{ order.product }}.</p>"
)


def render_receipt(order):
    return RECEIPT.render(order=order)
