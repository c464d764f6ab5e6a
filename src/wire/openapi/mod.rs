//! The OpenAPI description.

/// The OpenAPI description of the service, as YAML.
pub fn openapi_yaml() -> String {
    todo!()
}
