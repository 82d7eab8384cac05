"""The HTTP API as a script would use it."""

import httpx2


class Client(httpx2.Client):
    def __init__(self, server):
        headers = {"authorization": f"token {server.token}"}
        super().__init__(base_url=server.address, headers=headers, timeout=90, trust_env=False)
        self.server = server

    def json(self, method, path, body=None, **query):
        response = self.request(method, path, json=body, params=query)
        assert response.is_success, response.text
        return response.json()

    def upload(self, name, content):
        response = self.post("/api/files", params={"name": name}, content=content)
        assert response.status_code == 201, response.text
        return response.json()

    def talk(self, content, name="sales.csv", **reading):
        body = {"files": [self.upload(name, content)["id"]], "reading": reading}
        return Talk(self, self.json("POST", "/api/conversations", body)["id"])

    def reopen(self, run):
        return Talk(self, self.json("POST", "/api/conversations", {"run": run})["id"])


class Talk:
    def __init__(self, client, talk_id):
        self.client, self.id, self.path = client, talk_id, f"/api/conversations/{talk_id}"

    @property
    def state(self):
        return self.client.json("GET", self.path)

    def begin(self, **turn):
        return self.client.json("POST", f"{self.path}/turn", turn)

    def wait(self):
        return self.client.json("GET", f"{self.path}/turn", wait=80)

    def reply(self, **reply):
        prompt = self.wait()["prompt"]["id"]
        return self.client.post(f"{self.path}/turn/reply", json={"prompt": prompt, **reply})

    def result(self):
        turn = self.wait()
        assert turn["state"] == "finished", turn
        return self.client.json("GET", f"/api/runs/{turn['run']}")

    def do(self, **turn):
        self.begin(**turn)
        return self.result()
