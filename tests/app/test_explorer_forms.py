"""The file forms of /docs send what the equivalent plain request sends."""

from tests.browser.pages import open_visitor_page

HEADERLESS_CSV = b"1,0,3\n2,1,5\n3,5,7\n4,2,10\n5,1,11\n"


def open_form(page, path):
    page.locator(f'[data-path="{path}"]').click()
    form = page.locator(".opblock", has=page.locator(f'[data-path="{path}"]'))
    file = {"name": "table.csv", "mimeType": "text/csv", "buffer": HEADERLESS_CSV}
    form.locator("input[type=file]").set_input_files(file)
    return form


def execute_form(form):
    with form.page.expect_response("**/api/**") as response:
        form.get_by_role("button", name="Execute").click()
    return response.value.json()


def test_the_file_forms_add_no_option(browser, server, client):
    def post_training_form(**fields):
        files = {"file": HEADERLESS_CSV}
        fields |= {"model": "linear_regression"}
        return client.post("/api/train/file", data=fields, files=files).raise_for_status().json()

    with open_visitor_page(browser, server) as page:
        page.goto("/docs")
        table = execute_form(open_form(page, "/api/tables"))
        assert table == client.post("/api/tables", content=HEADERLESS_CSV).json()
        assert len(table["rows"]) == 5

        form = open_form(page, "/api/train/file")
        form.locator("[data-property-name=model] select").select_option("linear_regression")
        assert execute_form(form) == post_training_form()

        features = form.locator("[data-property-name=features]")
        for index, name in enumerate(["x3", "x1"]):
            features.get_by_role("button", name="Add string item").click()
            features.locator("input[type=text]").nth(index).fill(name)
            page.wait_for_timeout(500)  # Swagger UI debounces its text fields by 350 ms
        assert execute_form(form) == post_training_form(features=["x3", "x1"])
