from proteus import Model, config

config.set_trytond("sqlite:///erp")
User, Group, Party, Country, Template, Unit, Category = map(
    Model.get,
    ("res.user", "res.group", "party.party", "country.country", "product.template", "product.uom", "party.category"),
)
for item in Model.get("ir.module.config_wizard.item").find([]):
    item.state = "done"
    item.save()
company = Model.get("company.company")(
    party=Party(name="Northwind"), currency=Model.get("currency.currency")(name="Euro", code="EUR", symbol="€")
)
company.party.save(), company.currency.save(), company.save()
user = User(name="Iris", login="iris", password="iris-test-pw-1")
user.groups.extend(Group.find([]))
user.companies.append(company)
user.company = company
user.save()
for name, code in [
    ("Finland", "FI"),
    ("France", "FR"),
    ("Japan", "JP"),
    ("Niger", "NE"),
    ("Nigeria", "NG"),
    ("Portugal", "PT"),
]:
    Country(name=name, code=code).save()
for name in ("Customer", "Customer abroad", "Supplier", "Carrier", "Reseller"):
    Category(name=name).save()
for first in ("Ana", "Ben", "Cleo"):
    for last in ("Ito", "Itonen", "Roy", "Silva"):
        Party(name=f"{first} {last}").save()
for name in ("Desk", "Desk lamp", "Office chair", "Stapler", "Stapler XL", "Whiteboard", "Monitor arm"):
    Template(name=name, default_uom=Unit.find([("name", "=", "Unit")])[0]).save()
