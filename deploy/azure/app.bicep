metadata description = 'The container app, with its environment and its logs.'

param name string
param location string
param image string
param isImagePrivate bool
param identityName string
param replicas int
param cpu string
param memory string
@secure()
param configuration string
@secure()
param overrides string

// The port that the image listens on.
var port = 8080

// Each is a secret that is mounted as /FOLDER/landfall.yaml.
var folders = empty(configuration) ? ['overrides'] : ['config', 'overrides']

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = {
  name: identityName
}

resource logs 'Microsoft.OperationalInsights/workspaces@2022-10-01' = {
  name: '${name}-logs'
  location: location
  properties: { sku: { name: 'PerGB2018' }, retentionInDays: 30 }
}

resource environment 'Microsoft.App/managedEnvironments@2024-03-01' = {
  name: name
  location: location
  properties: {
    // Without a profile the environment is of the legacy kind, which cannot have a NAT gateway.
    workloadProfiles: [{ name: 'Consumption', workloadProfileType: 'Consumption' }]
    appLogsConfiguration: {
      destination: 'log-analytics'
      logAnalyticsConfiguration: { customerId: logs.properties.customerId, sharedKey: logs.listKeys().primarySharedKey }
    }
  }
}

resource app 'Microsoft.App/containerApps@2024-03-01' = {
  name: name
  location: location
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${identity.id}': {} } }
  properties: {
    environmentId: environment.id
    workloadProfileName: 'Consumption'
    configuration: {
      activeRevisionsMode: 'Single'
      // /metrics names every object and needs no key, so it stays inside the environment.
      ingress: { external: false, targetPort: port }
      registries: isImagePrivate ? [{ server: split(image, '/')[0], identity: identity.id }] : []
      secrets: [for folder in folders: { name: folder, value: folder == 'config' ? configuration : overrides }]
    }
    template: {
      terminationGracePeriodSeconds: 40
      // Landfall detects missing deliveries only while it runs, so it never scales to zero.
      scale: { minReplicas: replicas, maxReplicas: replicas }
      volumes: [
        for folder in folders: {
          name: folder
          storageType: 'Secret'
          secrets: [{ secretRef: folder, path: 'landfall.yaml' }]
        }
      ]
      containers: [
        {
          name: 'landfall'
          image: image
          resources: { cpu: json(cpu), memory: memory }
          env: [
            { name: 'AZURE_TOKEN_CREDENTIALS', value: 'ManagedIdentityCredential' }
            { name: 'AZURE_CLIENT_ID', value: identity.properties.clientId }
            // Changing a secret does not start a new revision, but changing a variable does.
            { name: 'CONFIGURATION_HASH', value: uniqueString(configuration, overrides) }
          ]
          volumeMounts: [for folder in folders: { volumeName: folder, mountPath: '/${folder}' }]
          probes: [
            { type: 'Startup', httpGet: { path: '/healthz', port: port }, periodSeconds: 15, timeoutSeconds: 5, failureThreshold: 10 }
            { type: 'Liveness', httpGet: { path: '/healthz', port: port }, periodSeconds: 30, timeoutSeconds: 10, failureThreshold: 3 }
            { type: 'Readiness', httpGet: { path: '/readyz', port: port }, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3 }
          ]
        }
      ]
    }
  }
}
