import { roles } from 'roles.bicep'

param name string
param principalId string

resource registry 'Microsoft.ContainerRegistry/registries@2023-07-01' existing = {
  name: name
}

// A registry in ABAC mode ignores the first role, and any other registry needs it.
resource pullsImage 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for role in [roles.imagePuller, roles.repositoryReader]: {
    name: guid(registry.id, principalId, role)
    scope: registry
    properties: {
      principalId: principalId
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', role)
    }
  }
]
