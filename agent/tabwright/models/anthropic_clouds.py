"""This module calls Claude at Amazon Bedrock and at Google's Vertex AI."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec

from tabwright.errors import ModelSetupError
from tabwright.models.anthropic_api import Client, MessagesModel
from tabwright.models.endpoint import Endpoint
from tabwright.models.prices import PRICE_VARIABLE, Price

_BEDROCK_URL = "https://bedrock-runtime.{region}.amazonaws.com"
_VERTEX_HOSTS = {
    "global": "aiplatform.googleapis.com",
    "us": "aiplatform.us.rep.googleapis.com",
    "eu": "aiplatform.eu.rep.googleapis.com",
}
_VERTEX_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


class BedrockModel(MessagesModel):
    def __init__(self, model_id: str, variables: Mapping[str, str]) -> None:
        self._model_id = model_id
        self._own_url = variables.get("ANTHROPIC_BEDROCK_BASE_URL")
        self._region = variables.get("AWS_REGION") or variables.get("AWS_DEFAULT_REGION")
        url = self._own_url or _BEDROCK_URL.format(region=self._region or "REGION")
        endpoint = Endpoint(
            url,
            "ANTHROPIC_BEDROCK_BASE_URL" if self._own_url else "AWS_REGION",
            variables.get("AWS_BEARER_TOKEN_BEDROCK"),
            "AWS_BEARER_TOKEN_BEDROCK",
            login="your AWS login",
        )
        super().__init__(
            f"bedrock:{model_id}",
            endpoint,
            Price(model_id, "aws", url, variables.get(PRICE_VARIABLE)),
            model_advice="Give `model=` an id or an inference profile that this region offers.",
        )

    def _connect(self) -> Client:
        _require("boto3", "bedrock")
        import anthropic
        import boto3  # type: ignore[import-untyped]

        try:
            session = boto3.Session()
            region = self._region or session.region_name
            if not (self.endpoint.key or session.get_credentials()):
                raise RuntimeError("none were found")
        except self._login_errors() as error:
            raise self._login_error(error) from None
        if not region:
            raise ModelSetupError(f"{self.name} needs a region. Set AWS_REGION, such as us-east-1.")
        if not self._own_url:
            self.endpoint = replace(self.endpoint, url=_BEDROCK_URL.format(region=region))
            self.sends_to = self.endpoint.host
        return anthropic.AnthropicBedrock(
            aws_region=region, api_key=self.endpoint.key, **self._client_options()
        )

    def _login_errors(self) -> tuple[type[Exception], ...]:
        from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]

        # The SDK raises a RuntimeError when it finds no credentials.
        return (*super()._login_errors(), BotoCoreError, ClientError, RuntimeError)


class VertexModel(MessagesModel):
    def __init__(self, model_id: str, variables: Mapping[str, str]) -> None:
        self._model_id = model_id
        self._region = variables.get("CLOUD_ML_REGION", "global")
        self._project = variables.get("ANTHROPIC_VERTEX_PROJECT_ID")
        own_url = variables.get("ANTHROPIC_VERTEX_BASE_URL")
        host = _VERTEX_HOSTS.get(self._region, f"{self._region}-aiplatform.googleapis.com")
        endpoint = Endpoint(
            own_url or f"https://{host}/v1",
            "ANTHROPIC_VERTEX_BASE_URL" if own_url else "CLOUD_ML_REGION",
            variables.get("CLOUDSDK_AUTH_ACCESS_TOKEN"),
            "CLOUDSDK_AUTH_ACCESS_TOKEN",
            login="your login by gcloud auth application-default login",
        )
        super().__init__(
            f"vertex:{model_id}",
            endpoint,
            Price(model_id, "google", endpoint.url, variables.get(PRICE_VARIABLE)),
            model_advice="Check `model=`, and that your project has it in CLOUD_ML_REGION.",
        )

    def _connect(self) -> Client:
        import anthropic

        credentials, project = None, None
        if self.endpoint.key is None:
            _require("google.auth", "vertex")
            import google.auth

            try:
                credentials, project = google.auth.default(scopes=[_VERTEX_SCOPE])
            except self._login_errors() as error:
                raise self._login_error(error) from None
        if not (project := self._project or project):
            raise ModelSetupError(f"{self.name} needs a project. Set ANTHROPIC_VERTEX_PROJECT_ID.")
        return anthropic.AnthropicVertex(
            region=self._region,
            project_id=project,
            access_token=self.endpoint.key,
            credentials=credentials,
            **self._client_options(),
        )

    def _login_errors(self) -> tuple[type[Exception], ...]:
        if self.endpoint.key:
            return super()._login_errors()
        from google.auth.exceptions import GoogleAuthError

        return (*super()._login_errors(), GoogleAuthError)


def _require(module: str, extra: str) -> None:
    if not (find_spec(module.partition(".")[0]) and find_spec(module)):
        raise ModelSetupError(f'This model needs an extra: pip install "tabwright[{extra}]".')
