"""A workspace with a protected line, a known error, and code that no memory is about."""

PAY = """\
def pay(order):
    total = order.total
    if not total:
        return None
    fee = total * 3 // 100
    total += fee
    log("charging", total)
    receipt = gateway.charge(total, retries=0)
    log("charged", receipt)
    order.receipt = receipt
    order.save()
    return receipt


def refund(order):
    return gateway.refund(order.receipt, reason="asked")
"""
PROTECTED, HARMFUL = (
    "    receipt = gateway.charge(total, retries=0)",
    "    receipt = gateway.charge(total, retries=3)",
)
KNOWN_ERROR = "LedgerError: the ledger is locked by job 4312"
OTHER_ERROR = "ValueError: invalid literal for int() with base 10: 'x'"


def stock(project):
    project.write("pay.py", PAY)
    project.write("stock.py", "def count():\n    return 1\n")
    workspace = project.open()
    workspace.remember("A retry bills twice.", title="Never retry a charge", id="once", anchors="pay.py:8")
    workspace.remember("Wait for the nightly job.", id="locked", symptoms="the ledger is locked by job 17")
    project.commit()
    return project
